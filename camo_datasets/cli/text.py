"""`camo text` and `camo restore`: rewrite an argument, or each line of standard input."""

import json
import sys
from collections.abc import Callable
from typing import Any

from camo_datasets.checks import MAX_CHARACTERS, check_text
from camo_datasets.cli.output import discard_output, tell
from camo_datasets.data.options import LABEL_OPTIONS, DataOptions
from camo_datasets.engine import Camouflager, Rewrite
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError, printable
from camo_datasets.term_lists import read_terms

# This is enough for the longest text with its line ending, and for one character more, which shows a longer one.
_LONGEST_READ = MAX_CHARACTERS + len("\r\n") + 1


def _as_json(result: Rewrite) -> str:
    edits = [edit._asdict() for edit in result.edits]
    return json.dumps({"text": result.text, "changed": result.changed, "edits": edits}, ensure_ascii=False)


def _rewrite_all(rewrite: Callable[[str, int], Rewrite], text: str | None, as_json: bool) -> tuple[int, int]:
    """Prints the results, and returns how many texts there were and how many changed."""
    if text is None and hasattr(sys.stdin, "reconfigure"):
        sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    lines = iter(lambda: sys.stdin.readline(_LONGEST_READ), "") if text is None else [text]
    shown = printable if sys.stdout.isatty() else str
    count = 0
    changed = 0
    try:
        for count, line in enumerate(lines, 1):
            body = line.rstrip("\r\n") if text is None else line
            if len(body) > MAX_CHARACTERS and text is None:
                raise CamoError(f"Line {count} has more than the limit of {MAX_CHARACTERS:,} characters.")
            result = rewrite(check_text(body, count), count - 1)
            changed += result.changed
            output = _as_json(result) if as_json else result.text
            line_ending = line[len(body) :] or "\n"
            sys.stdout.write(shown(output + line_ending))
        sys.stdout.flush()
    except UnicodeEncodeError:
        raise CamoError(f"Line {count} is not UTF-8.") from None
    except BrokenPipeError:
        discard_output(sys.stdout)
    return count, changed


@entry_point(CamouflageConfig)
def camouflage(text: str | None = None, *, level: str = "l3-v2", json: bool = False, **options: Any) -> None:
    """Prints each text camouflaged.

    Args:
        text: The default is each line of standard input.
        level: The level to camouflage at.
        json: Print JSON Lines, with the edits.
    """
    count, changed = _rewrite_all(Camouflager(level, **options), text, json)
    if changed < count:
        tell(f"{count - changed:,} of {count:,} texts came back unchanged.")


@entry_point(DataOptions, without=(*LABEL_OPTIONS, "keep_columns", "positive"))
def restore(
    text: str | None = None,
    *,
    lang: str = "en",
    prefer: str = "",
    spellings: str = "",
    learn: str = "",
    json: bool = False,
    **options: Any,
) -> None:
    """Prints each text restored.

    Args:
        text: The default is each line of standard input.
        lang: The language of the texts.
        prefer: A file with one of your own terms on each line, such as a blocklist.
        spellings: A file with the columns word and spelling, such as a scan writes.
        learn: Learn your domain's words from the text column of this data.
        json: Print JSON Lines, with the edits.
    """
    from camo_datasets.restore import Restorer  # `camo text` has no use for it.

    data_options = DataOptions(**options)
    restorer = Restorer(lang, prefer=read_terms(prefer, data_options.encoding) if prefer else ())
    if spellings:
        from camo_datasets.data.reader.spellings import read_spellings

        restorer = restorer.learn_spellings(read_spellings(spellings, data_options.encoding))
    if learn:
        from camo_datasets.data.loading import read_texts

        restorer = restorer.learn(read_texts(learn, data_options))
    _rewrite_all(lambda line, _: restorer(line), text, json)
