"""The error for a user's mistake, and the checks that raise it."""

import difflib
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

MAX_CHARACTERS = 1_000_000
LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # Half an emoji, which can't be encoded as UTF-8.

_MOST_LISTED = 50
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_field_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)
_TYPE_NAMES = {bool: "True or False", int: "a whole number", float: "a number", str: "a string", type(None): "None"}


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
        package, fix = str(error.name).partition(".")[0], "pip install PATH or git+URL, without the skinny part"
        raise MissingPackageError(f"This needs {package}. Install the full camo-datasets: {fix}.") from None


def import_on_first_use(package: str, modules: dict[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, for names whose modules are slow to import or need the full install."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with needs_full_install():
            return getattr(import_module(f"camo_datasets.{modules[name]}"), name)

    return get


def flag(option: str, value: object = "") -> str:
    """An option as a message names it, for both kinds of user."""
    typed = f"--{option.replace('_', '-')} {value}".strip()
    return f"{typed} ({option}= in Python)"


def unknown(kind: str, name: object, choices: Iterable[str]) -> CamoError:
    """The error for a misspelt name, with the nearest valid one."""
    valid = list(choices)
    is_listed = len(valid) <= _MOST_LISTED
    nearest = difflib.get_close_matches(str(name).lower(), valid, n=1, cutoff=0.5 if is_listed else 0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return CamoError(f"Unknown {kind} {name!r}.{hint}" + (f" Choose from: {', '.join(valid)}." if is_listed else ""))


def as_list(value: object) -> list[Any]:
    """The values of an option that takes none, one or several. A set is sorted, since its order varies between runs."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [] if value is None else [value]
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def union_members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def check_option(option: str, value: Any, annotation: Any) -> Any:
    """The value, if it is of the annotated type. NumPy's numbers become Python's, and several values become a list."""
    for member in union_members(annotation):
        with suppress(TypeError):
            return _convert(value, member)
    kinds = (get_origin(member) or member for member in union_members(annotation))
    wanted = " or ".join(_TYPE_NAMES.get(kind, f"a {kind.__name__}") for kind in kinds)
    raise CamoError(f"{flag(option)} must be {wanted}, not {repr(value)[:60]}.")


def _convert(value: Any, annotation: Any) -> Any:
    kind = get_origin(annotation) or annotation
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if kind is bool and not isinstance(value, Iterable) and value in (True, False):
        return bool(value)
    if is_number and (kind is float or (kind is int and isinstance(value, Integral))):
        return kind(value)
    if kind is Literal:
        if value in get_args(annotation):
            return value
    elif kind is Sequence and isinstance(value, Iterable) and not isinstance(value, str):
        with suppress(CamoError):
            return [check_option("", item, get_args(annotation)[0]) for item in as_list(value)]
    elif kind is Any or (kind not in (int, float) and isinstance(value, kind)):
        return value
    raise TypeError


def check_fields(settings: Any) -> None:
    """Applies `check_option` to each field of a dataclass, which may be frozen."""
    for name, annotation in _field_types(type(settings)).items():
        vars(settings)[name] = check_option(name, getattr(settings, name), annotation)


def check_positive(**options: float | None) -> None:
    for option, value in options.items():
        if value is not None and value <= 0:
            raise CamoError(f"{flag(option)} must be above 0, not {value}.")


def check_text(text: object, row: object = None) -> str:
    """Return `text` if it is a string within the size limit; else say what is wrong, and in which row."""
    if isinstance(text, str) and len(text) <= MAX_CHARACTERS:
        return text
    subject = "The text" if row is None else f"The text in row {row}"
    if isinstance(text, str):
        raise CamoError(f"{subject} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if text is None or (isinstance(text, float) and math.isnan(text)):
        raise CamoError(f"{subject} is missing.")
    raise CamoError(f"{subject} must be a string, not {type(text).__name__}.")


def check_texts(texts: Iterable[object]) -> list[str]:
    is_table = isinstance(texts, Mapping) or hasattr(texts, "columns")  # Going through it would give its column names.
    if is_table or isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise CamoError(f"Expected a list of texts, not {type(texts).__name__}.")
    return [check_text(text, row) for row, text in enumerate(texts)]


def printable(text: str) -> str:
    """A user's text with its control characters spelt out, so that a terminal doesn't act on them."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
