"""The `camo` command. Each module adds its commands, and imports the heavy libraries only when one runs."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from camo_datasets.cli import audit, report, share, sweep, text
from camo_datasets.errors import CamoError, printable
from camo_datasets.version import VERSION

USER_ERROR = 2


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "camo", description="Measure what a classifier loses to word camouflage, and harden it."
    )
    parser.add_argument("--version", action="version", version=f"camo {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (text, sweep, audit, report, share):
        module.add_commands(commands)
    options = vars(parser.parse_args(argv))

    logger, handler = logging.getLogger("camo_datasets"), logging.StreamHandler()
    handler.setFormatter(_PlainFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        return options.pop("command")(**options) or 0
    except BrokenPipeError:  # As in `camo text | head`. Python would complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (CamoError, OSError) as error:
        print(f"camo: {printable(str(error))}", file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
