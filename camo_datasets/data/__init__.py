"""Corpora and the reader, named configs, the `datasets` builder and transform, and export to a folder."""
