"""The `camo` command. Each module adds its commands, and imports the heavy libraries only when one runs."""

import argparse
import logging
import traceback
from collections.abc import Sequence

from camo_datasets.cli import audit, report, share, sweep, text
from camo_datasets.cli.output import tell
from camo_datasets.errors import CamoError
from camo_datasets.version import VERSION

USER_ERROR, CRASH, INTERRUPTED = 2, 3, 130


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "camo", description="Measure what a classifier loses to word camouflage, and harden it."
    )
    parser.add_argument("--version", action="version", version=f"camo {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (text, sweep, audit, report, share):
        module.add_commands(commands)
    options = vars(parser.parse_args(argv))

    logger, handler = logging.getLogger("camo_datasets"), _Messages()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        return options.pop("command")(**options) or 0
    except (CamoError, OSError) as error:
        tell(f"camo: {error}")
        return USER_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except (Exception, SystemExit):  # Python's own code for a crash is 1, which here means a failed gate.
        tell(traceback.format_exc())
        return CRASH
    finally:
        logger.removeHandler(handler)
