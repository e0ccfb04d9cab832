"""Keeps transformers' own progress bars out of camo's output."""

from collections.abc import Iterator
from contextlib import contextmanager

from transformers.utils.logging import set_tqdm_hook


@contextmanager
def without_progress_bars() -> Iterator[None]:
    """Hides the bars within the block. transformers has no argument for that, so its setting is put back after."""
    earlier = set_tqdm_hook(lambda make_bar, args, kwargs: make_bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(earlier)
