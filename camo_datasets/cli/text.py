"""`camo text` and `camo restore`: rewrite an argument, or each line of standard input."""

import json
import sys
from collections.abc import Callable
from typing import Any

from camo_datasets.cli.flags import add_camouflage_flags, add_command, add_data_flags, add_language_flag
from camo_datasets.cli.output import discard_output, tell
from camo_datasets.corpora import DataOptions, read_texts
from camo_datasets.engine import LEVELS, Camouflager, Rewrite
from camo_datasets.errors import MAX_CHARACTERS, CamoError, check_text, printable


def _as_json(result: Rewrite) -> str:
    edits = [edit._asdict() for edit in result.edits]
    return json.dumps({"text": result.text, "changed": result.changed, "edits": edits}, ensure_ascii=False)


def _rewrite_all(rewrite: Callable[[str, int], Rewrite], text: str | None, as_json: bool) -> tuple[int, int]:
    """Prints the results, and returns how many texts there were and how many changed."""
    if text is None and hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    lines = iter(lambda: sys.stdin.readline(MAX_CHARACTERS + 3), "") if text is None else [text]
    shown = printable if sys.stdout.isatty() else str
    count = changed = 0
    for count, line in enumerate(lines, 1):
        body = line.rstrip("\r\n") if text is None else line
        if len(body) > MAX_CHARACTERS and text is None:
            raise CamoError(f"Line {count} has more than the limit of {MAX_CHARACTERS:,} characters.")
        result = rewrite(check_text(body, count), count - 1)
        changed += result.changed
        output = _as_json(result) if as_json else result.text
        try:
            sys.stdout.write(shown(output + (line[len(body) :] or "\n")))
        except BrokenPipeError:
            discard_output(sys.stdout)
            break
        except UnicodeEncodeError:
            raise CamoError(f"Line {count} is not UTF-8.") from None
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output(sys.stdout)
    return count, changed


def _camouflage(text: str | None = None, as_json: bool = False, **options: Any) -> None:
    count, changed = _rewrite_all(Camouflager(**options), text, as_json)
    if changed < count:
        tell(f"{count - changed:,} of {count:,} texts came back unchanged.")


def _restore(
    text: str | None = None, as_json: bool = False, lang: str = "en", learn: str | None = None, **options: Any
) -> None:
    from camo_datasets.restore import Restorer

    restorer = Restorer(lang).learn(read_texts(learn, DataOptions(**options))) if learn else Restorer(lang)
    _rewrite_all(lambda line, _: restorer(line), text, as_json)


def add_commands(commands: Any) -> None:
    camouflage = add_command(commands, "text", _camouflage, "Camouflage a text, or each line of standard input.")
    restore = add_command(
        commands, "restore", _restore, "Undo camouflage in a text, or in each line of standard input."
    )
    for parser in (camouflage, restore):
        parser.add_argument("text", nargs="?", default=None)
        parser.add_argument("--json", dest="as_json", action="store_true", help="print JSON Lines, with the edits")
    camouflage.add_argument("--level", help=f"{', '.join(LEVELS)} (default: l3-v2)")
    add_camouflage_flags(camouflage)
    add_language_flag(restore)
    restore.add_argument("--learn", metavar="DATA", help="learn your domain's words from this file's text column")
    add_data_flags(restore, leave_out=("label_column", "keep_columns", "positive", "drop_unlabelled"))
