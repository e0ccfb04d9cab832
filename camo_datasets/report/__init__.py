"""Draws saved results: in a terminal, and as a page with plots."""
