"""Lets several functions take the same options, while each option is declared and explained in one place."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from camo_datasets.checks import check_option
from camo_datasets.errors import unknown

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_ARGS_SECTION = re.compile(r"(?<=\nArgs:\n)(?: {4}.*\n?)*")


def argument_docs(documented: Any) -> dict[str, str]:
    """What the Args section of a docstring says of each argument."""
    section = _ARGS_SECTION.search(inspect.getdoc(documented) or "")
    return dict(re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", section[0] if section else "", re.MULTILINE))


def entry_point(
    *sources: Any, without: tuple[str, ...] = ()
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Checks each argument's name and type, and shows what `**options` stands for to `help()` and to the commands.

    Args:
        sources: Functions or classes whose keyword-only arguments the decorated function takes as `**options`.
        without: Those of their arguments that it doesn't take.
    """

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        own = inspect.signature(function)
        parameters = {name: one for name, one in own.parameters.items() if one.kind != one.VAR_KEYWORD}
        borrowed_docs = ""
        for source in sources:
            docs = argument_docs(source)
            for name, one in inspect.signature(source).parameters.items():
                if one.kind == one.KEYWORD_ONLY and name not in (*parameters, *without):
                    parameters[name] = one
                    borrowed_docs += f"    {name}: {docs.get(name)}\n"
        signature = own.replace(parameters=list(parameters.values()))

        @wraps(function)
        def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            if stray := kwargs.keys() - parameters.keys():
                raise unknown("option", min(stray), [name for name in parameters if name != "self"])
            bound = signature.bind(*args, **kwargs)
            for name, value in bound.arguments.items():
                if name != "self":
                    bound.arguments[name] = check_option(name, value, parameters[name].annotation)
            return function(*bound.args, **bound.kwargs)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__doc__ = _ARGS_SECTION.sub(
            lambda own: f"{own[0].rstrip()}\n{borrowed_docs}", inspect.getdoc(function) or ""
        )
        return checked

    return decorate
