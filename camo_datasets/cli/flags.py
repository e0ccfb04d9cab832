"""Flags that several commands share. One that isn't typed is left out, so the Python defaults are the only ones."""

import argparse
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from camo_datasets.corpora import DataOptions
from camo_datasets.corpora.options import argument_docs
from camo_datasets.engine import LANGUAGES, LEVELS

DATA_HELP = (
    "offenseval, constraint, demo, files (CSV, TSV, JSON Lines, JSON, Parquet, Excel), a folder or a Hub dataset"
)


def add_command(commands: Any, name: str, run: Callable[..., int | None], about: str) -> argparse.ArgumentParser:
    """`run` is called with the typed flags as keywords."""
    parser = commands.add_parser(name, help=about, description=about, argument_default=argparse.SUPPRESS)
    parser.set_defaults(command=run)
    return parser


def one_or_list(names: list[str]) -> str | list[Path]:
    """One name may be a corpus or a Hub id, and several are files."""
    return names[0] if len(names) == 1 else [Path(name) for name in names]


def _comma_list(value: str) -> list[str]:
    return [item.strip() for item in value.split(",") if item.strip()]


def add_list(parser: Any, name: str, about: str, item: Callable[[str], Any] = str, metavar: str = "NAME") -> None:
    """A flag that takes its values after spaces or commas, or by being repeated."""

    class Extend(argparse.Action):
        def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
            try:
                items = [item(part) for value in values for part in _comma_list(value)]
            except ValueError:
                raise argparse.ArgumentError(self, f"expected {metavar}, not {' '.join(values)!r}") from None
            setattr(namespace, self.dest, [*getattr(namespace, self.dest, []), *items])

    parser.add_argument(name, nargs="+", action=Extend, metavar=metavar, help=about)


def add_data_flags(parser: argparse.ArgumentParser, *, leave_out: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("reading your data")
    for option in fields(DataOptions):
        name, about = f"--{option.name.replace('_', '-')}", argument_docs(DataOptions).get(option.name, "")
        if option.name in leave_out:
            continue
        if option.name == "literal_quotes":
            group.add_argument(name, action=argparse.BooleanOptionalAction, help=about)
        elif option.default is False:
            group.add_argument(name, action="store_true", help=about)
        elif option.default == ():
            add_list(group, name, about)
        else:
            group.add_argument(name, type=int if option.name == "header_row" else str, metavar="VALUE", help=about)


def add_language_flag(parser: Any) -> None:
    parser.add_argument("--lang", help=f"{', '.join(LANGUAGES)} (default: en)")


def add_camouflage_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("camouflage")
    add_language_flag(group)
    group.add_argument("--seed", type=int, help="of the camouflage, and of any split or sample (default: 0)")
    group.add_argument(
        "--keywords",
        type=lambda value: value if value in ("yake", "random") else _comma_list(value),
        help="yake (default), random, or your own words with commas between them",
    )
    group.add_argument(
        "--word-ratio", type=float, metavar="SHARE", help="a share of the words instead of the top keywords"
    )
    group.add_argument("--protect", action="append", metavar="REGEX", help="leave what this matches whole")


def add_scoring_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="the run's folder (default: under runs/, named for its settings)")
    parser.add_argument("--limit", type=int, metavar="ROWS", help="score a seeded, stratified sample")
    add_list(parser, "--levels", f"from {', '.join(LEVELS)} (default: the paper's six, augly and wild)")
    parser.add_argument("--max-length", type=int, metavar="TOKENS", help="truncate texts to this length")
    parser.add_argument("--trust-remote-code", action="store_true", help="run code that comes with the model")
