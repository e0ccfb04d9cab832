"""Makes a command's flags from its function's signature, and their help from its docstring."""

import argparse
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin

from camo_datasets.checks import as_list, union_members
from camo_datasets.engine.languages import LANGUAGES
from camo_datasets.engine.levels import all_levels
from camo_datasets.entry_points import argument_docs


def one_or_list(names: Sequence[str]) -> str | list[Path]:
    """One name may be a corpus or a Hub id, and several are files."""
    return names[0] if len(names) == 1 else [Path(name) for name in names]


def _split(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def _label_and_score(pair: str) -> tuple[str, float]:
    label, score = pair.split("=")
    return label, float(score)


def _list_action(item: Callable[[str], Any], container: Callable[[list[Any]], Any]) -> type[argparse.Action]:
    """Makes the action for a flag that takes its values after spaces or commas, or by being repeated."""
    collected: list[Any] = []

    class Collect(argparse.Action):
        def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
            try:
                collected.extend(item(part) for value in values for part in _split(value))
                setattr(namespace, self.dest, container(collected))
            except ValueError:
                raise argparse.ArgumentError(self, f"expected {self.metavar}, not {' '.join(values)!r}") from None

    return Collect


# In these options, a comma or a space may be part of the value.
_OWN_SYNTAX: dict[str, dict[str, Any]] = {
    "keywords": {"type": lambda value: value if value in ("yake", "random") else _split(value)},
    "attack": {"nargs": "?", "const": "guided", "metavar": "NAME"},
    "protect": {"action": "append", "metavar": "REGEX"},
}


def _syntax(parameter: inspect.Parameter) -> dict[str, Any]:
    """Returns the arguments for `add_argument` that say how a value of this type is typed."""
    members = {get_origin(member) or member: member for member in union_members(parameter.annotation)}
    first = next(iter(members))
    is_required = parameter.default is parameter.empty
    if parameter.name == "data":
        return {"nargs": "+" if is_required else "*", "action": "extend"}
    if parameter.name in _OWN_SYNTAX:
        return _OWN_SYNTAX[parameter.name]
    if parameter.kind != parameter.KEYWORD_ONLY:
        if first is Sequence:
            return {"nargs": "+"}
        return {} if is_required else {"nargs": "?"}
    if first is bool:
        return {"action": argparse.BooleanOptionalAction if parameter.default is None else "store_true"}
    if first is Mapping and get_args(members[Mapping])[1] is float:
        return {"nargs": "+", "action": _list_action(_label_and_score, dict), "metavar": "LABEL=SCORE"}
    if first is Mapping:
        return {"nargs": "+", "action": _list_action(lambda pair: pair.split("="), dict), "metavar": "MODEL=DATA"}
    if Sequence in members:
        item = int if get_args(members[Sequence]) == (int,) else str
        return {"nargs": "+", "action": _list_action(item, list), "metavar": "N" if item is int else "NAME"}
    if first in (int, float):
        return {"type": first, "metavar": "N"}
    return {"type": str, "metavar": "VALUE"}


def add_flags(parser: argparse.ArgumentParser, function: Callable[..., Any]) -> None:
    """A flag that isn't typed is left out of the call, so the function's defaults are the only ones."""
    docs = argument_docs(function)
    choices = {"level": all_levels(), "levels": all_levels(), "lang": LANGUAGES}
    for name, parameter in inspect.signature(function).parameters.items():
        about = docs.get(name, "")
        if name in choices:
            about += f" From: {', '.join(choices[name])}."
        if parameter.default and parameter.default is not parameter.empty:
            about += f" Default: {' '.join(map(str, as_list(parameter.default)))}."
        syntax: dict[str, Any] = _syntax(parameter) | {"help": about.replace("%", "%%")}
        if parameter.kind == parameter.KEYWORD_ONLY:
            parser.add_argument(f"--{name.replace('_', '-')}", required=parameter.default is parameter.empty, **syntax)
        else:
            parser.add_argument(name, metavar=name.upper(), **syntax)
