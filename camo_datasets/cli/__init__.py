"""The `camo` command. Each command is a documented function, and only the one that runs is imported."""

import argparse
import inspect
import logging
import pkgutil
import sys
import traceback
from collections.abc import Sequence

from camo_datasets.cli.output import Messages, tell
from camo_datasets.cli.stopping import Terminated
from camo_datasets.data.reader.problems import OptionNeededError
from camo_datasets.errors import CamoError, needs_full_install
from camo_datasets.version import VERSION

USER_ERROR = 2
CRASH = 3
INTERRUPTED = 130
TERMINATED = 143

_COMMANDS = {
    "text": ("text:camouflage", "Camouflage a text, or each line of standard input."),
    "restore": ("text:restore", "Undo camouflage in a text, or in each line of standard input."),
    "scan": ("scan:scan", "Find the disguised words in your traffic, and those that get past your model."),
    "audit": ("audit:audit", "Measure how easily a model that you already have is evaded."),
    "sweep": ("sweep:sweep", "Train regimes side by side, and score each under camouflage."),
    "report": ("report:report", "Redraw a run's report, or compare several runs in one."),
    "guard": ("guard:guard", "Make a guard from your models, or change a saved one."),
    "serve": ("serve:serve", "Put the restorer and the guard behind HTTP."),
    "build": ("share:build", "Write a corpus's camouflaged configs as Parquet, with a card."),
    "push dataset": ("share:push_dataset", "Publish a built folder's configs."),
    "push model": ("share:push_model", "Publish a trained model with its scores."),
    "push metric": ("share:push_metric", "Publish the metric for evaluate.load."),
}


def _run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "camo", description="Measure what a classifier loses to word camouflage, and harden it."
    )
    parser.add_argument("--version", action="version", version=f"camo {VERSION}")
    groups = {"": parser.add_subparsers(title="commands", metavar="COMMAND", required=True)}
    for command, (target, about) in _COMMANDS.items():
        group, _, name = command.rpartition(" ")
        if group not in groups:
            outer = groups[""].add_parser(group, help="Publish on the Hub, privately unless told otherwise.")
            groups[group] = outer.add_subparsers(metavar="KIND", required=True)
        own = groups[group].add_parser(name, help=about, description=about, argument_default=argparse.SUPPRESS)
        words = command.split()
        if list(argv[: len(words)]) == words:
            from camo_datasets.cli.flags import add_flags

            function = pkgutil.resolve_name(f"{__name__}.{target}")
            add_flags(own, function)
    options = vars(parser.parse_args(argv))
    try:
        return function(**options) or 0
    except OptionNeededError as error:
        if error.option in inspect.signature(function).parameters:
            raise
        raise CamoError(error.without_option) from None
    except SystemExit as error:  # It comes from the user's code, and mustn't be taken for a gate's verdict.
        raise CamoError(f"Something called sys.exit({error.code!r}) before the command had finished.") from None


def main(argv: Sequence[str] | None = None) -> int:
    logger = logging.getLogger("camo_datasets")
    handler = Messages()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with needs_full_install():
            return _run(sys.argv[1:] if argv is None else argv)
    except (CamoError, OSError) as error:
        tell(f"camo: {error}")
        return USER_ERROR
    except Terminated:
        return TERMINATED
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit:  # argparse raises this.
        raise
    except BaseException:  # Python's own code for a crash is 1, which here means a failed gate.
        tell(traceback.format_exc())
        return CRASH
    finally:
        logger.removeHandler(handler)
