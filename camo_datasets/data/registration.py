"""Makes `load_dataset("camo", ...)` find our builder.

`datasets` has no plug-in mechanism, so this wraps the private function that turns a name into a module. It is the
package's only contact with private parts of that library.
"""

from functools import wraps
from typing import Any

import wrapt

NAME = "camo"


def register() -> None:
    """Takes effect once `datasets` is imported, so that a program which doesn't use it never waits for it."""
    wrapt.register_post_import_hook(_wrap_module_factory, "datasets")


def _wrap_module_factory(datasets: Any) -> None:
    if not hasattr(datasets, "load_dataset"):  # It is the user's own module of that name.
        return
    upstream = datasets.load.dataset_module_factory

    @wraps(upstream)
    def factory(path: str, *args: Any, **kwargs: Any) -> Any:
        if path == NAME:
            return datasets.load.DatasetModule("camo_datasets.data.builder", "", {"dataset_name": NAME})
        return upstream(path, *args, **kwargs)

    datasets.load.dataset_module_factory = factory
    datasets.inspect.dataset_module_factory = factory
