"""The package's version, and those of the libraries that a result depends on."""

import platform
from importlib.metadata import version

VERSION = "0.3.0"

_LIBRARIES = ("accelerate", "augly", "datasets", "numpy", "pyphen", "tokenizers", "torch", "transformers", "wordfreq")


def library_versions() -> dict[str, str]:
    return {"camo": VERSION, "python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
