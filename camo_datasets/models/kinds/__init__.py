"""The kinds of model. To add one, put a file here that lists it in `KINDS`; `ModelKind` says what it needs."""
