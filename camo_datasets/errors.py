"""The error for a user's mistake, and the parts that its messages share."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

_MOST_LISTED = 50
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


class CamoError(ValueError):
    """Something the user can fix. The command line prints the message with no traceback."""


class MissingPackageError(CamoError, ImportError):
    """The feature needs a package that the skinny install leaves out."""


@contextmanager
def needs_full_install() -> Iterator[None]:
    """Turns a failed import into one line that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise MissingPackageError(
            f"This needs {package}, which the small install leaves out. "
            "Install the full camo-datasets in its place, with `pip install .` in a clone."
        ) from None


def import_on_first_use(package: str, modules: dict[str, str]) -> Callable[[str], Any]:
    """Makes a package's `__getattr__`, for names whose modules are slow to import or need the full install."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with needs_full_install():
            return getattr(import_module(f"camo_datasets.{modules[name]}"), name)

    return get


def flag(option: str, value: object = "") -> str:
    """Returns an option as a message names it, for both kinds of user."""
    typed = f"--{option.replace('_', '-')} {value}".strip()
    return f"{typed} ({option}= in Python)"


def unknown(kind: str, name: object, choices: Iterable[str]) -> CamoError:
    """Makes the error for a misspelt name, with the nearest valid one."""
    valid = list(choices)
    is_listed = len(valid) <= _MOST_LISTED
    nearest = difflib.get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5 if is_listed else 0)
    message = f"Unknown {kind} {name!r}."
    if nearest:
        message += f" Did you mean {nearest[0]!r}?"
    if is_listed:
        message += f" Choose from: {', '.join(valid)}."
    return CamoError(message)


def printable(text: str) -> str:
    """Returns a user's text with its control characters spelt out, so that a terminal doesn't act on them."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
