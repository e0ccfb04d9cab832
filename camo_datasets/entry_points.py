"""Lets several functions take the same options, while each option is declared once.

An option is an argument of a function, or a field of a dataclass, with a line under `Args:` in that docstring. Its
keyword in other functions, its entry in `help()`, its type check and its flag are all made from that declaration.
"""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from docstring_parser import google

from camo_datasets.checks import check_option
from camo_datasets.errors import unknown

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Settings = TypeVar("Settings")


def argument_docs(documented: Any) -> dict[str, str]:
    """Returns what the Args section of a docstring says about each argument."""
    docstring = google.parse(inspect.getdoc(documented))
    return {entry.arg_name: entry.description or "" for entry in docstring.params}


def options_of(source: Any, without: Collection[str] = ()) -> dict[str, inspect.Parameter]:
    """Returns the keyword-only arguments of a function or a dataclass, by name."""
    parameters = inspect.signature(source).parameters
    return {name: one for name, one in parameters.items() if one.kind == one.KEYWORD_ONLY and name not in without}


def take_options(settings: type[Settings], options: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """Makes a dataclass from those of a user's keywords that are its fields, and returns it with the other keywords."""
    names = options_of(settings)
    own = {name: value for name, value in options.items() if name in names}
    others = {name: value for name, value in options.items() if name not in names}
    return settings(**own), others


def check_option_names(given: Collection[str], valid: Collection[str]) -> None:
    """Refuses an option that doesn't exist, and suggests the nearest one that does."""
    stray = set(given).difference(valid)
    if stray:
        raise unknown("option", min(stray), valid)


def _add_argument_docs(docstring: str, docs: dict[str, str]) -> str:
    """Returns the docstring with more entries at the end of its Args section."""
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith("Args:"):
            for name, about in docs.items():
                paragraph += f"\n    {name}: " + about.replace("\n", "\n        ")
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def entry_point(
    *sources: Any, without: Collection[str] = ()
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Checks each argument's name and type, and shows what `**options` stands for to `help()` and to the commands.

    Args:
        sources: Functions or dataclasses whose keyword-only arguments the decorated function takes as `**options`.
        without: The names of those arguments that it doesn't take.
    """

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        own = inspect.signature(function)
        parameters = {name: one for name, one in own.parameters.items() if one.kind != one.VAR_KEYWORD}
        borrowed_docs = {}
        for source in sources:
            docs = argument_docs(source)
            for name, parameter in options_of(source, without=[*parameters, *without]).items():
                parameters[name] = parameter
                borrowed_docs[name] = docs.get(name, "")
        signature = own.replace(parameters=list(parameters.values()))
        names = [name for name in parameters if name != "self"]

        @wraps(function)
        def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            check_option_names(kwargs, names)
            bound = signature.bind(*args, **kwargs)
            for name, value in bound.arguments.items():
                if name != "self":
                    bound.arguments[name] = check_option(name, value, parameters[name].annotation)
            return function(*bound.args, **bound.kwargs)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__doc__ = _add_argument_docs(inspect.getdoc(function) or "", borrowed_docs)
        return checked

    return decorate
