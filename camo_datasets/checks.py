"""Checks on what users pass in: the types of options, and texts."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from camo_datasets.errors import CamoError, flag

MAX_CHARACTERS = 1_000_000
LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # This is half an emoji, which can't be encoded as UTF-8.

_field_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)
_TYPE_NAMES = {bool: "True or False", int: "a whole number", float: "a number", str: "a string", type(None): "None"}


def as_list(value: object) -> list[Any]:
    """Returns the values of an option that takes none, one or several.

    A set is sorted, since its order varies between runs.
    """
    if value is None:
        return []
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [value]
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def union_members(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def check_option(option: str, value: Any, annotation: Any) -> Any:
    """Returns the value, if it is of the annotated type.

    NumPy's numbers become Python's, and several values become a list.
    """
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
    """Returns `text` if it is a string within the size limit, and otherwise says what is wrong, and in which row."""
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
