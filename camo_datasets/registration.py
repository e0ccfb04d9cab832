"""Makes `load_dataset("camo", ...)` find our builder.

`datasets` has no plug-in mechanism, so this wraps the private function that turns a name into a module. It is the
package's only contact with private parts of that library.
"""

from functools import wraps
from typing import Any

import datasets.inspect
import datasets.load

NAME = "camo"


def register() -> None:
    upstream = datasets.load.dataset_module_factory

    @wraps(upstream)
    def factory(path: str, *args: Any, **kwargs: Any) -> Any:
        if path == NAME:
            return datasets.load.DatasetModule("camo_datasets.builder", "", {"dataset_name": NAME})
        return upstream(path, *args, **kwargs)

    datasets.load.dataset_module_factory = datasets.inspect.dataset_module_factory = factory
