"""Reads lists of terms, as people keep them. docs/blocklists.md describes the forms."""

import csv
import json
import re
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike

LITERAL = "literal:"
PATTERN_FLAGS = "(?:g?i?m?s?u?x?|ig)"
# This is a comment, a rule, a Markdown fence, or Excel's note of its separator.
_COMMENT = re.compile(r"(?:#+|//)(?:\s|$)|[-=]{3,}$|```|sep=.$").match
_BULLET = re.compile(r"(?:[-*+•–]|\d{1,5}[.)])\s+")
_SEPARATORS = ",;\t，、；"
# This is one entry of a line, and what ends it. A separator between quotes or slashes is part of the entry.
_FIELD = re.compile(
    rf"""
    [^\S\t]*+
    (?: "(?P<double>(?:[^"]|"")*+)" | '(?P<single>[^']*+)' | [“‘„«](?P<curly>[^“”]*?)[”’“»]
      | (?P<pattern>/.+?/{PATTERN_FLAGS}) | (?P<bare>(?:[^\S\t]*+[^\s{_SEPARATORS}]++)*?) )
    (?: (?:\s++|(?<=\s)) (?:\#++|//) (?:\s.*|$) | [^\S\t]*+ (?:[{_SEPARATORS}]|$) )
    """,
    re.VERBOSE,
)
_WEIGHT = re.compile(r"-?(?:\d{1,2}(?:\.\d+)?|100)").fullmatch
# This is a piece of code, or a term with a note, as in "idiot (mild)" or "idiot: 3". As a term, it would never match.
_ANNOTATED = re.compile(
    r"""
      \w\s+(?:[-–—|=]|->|=>)\s+\w | \w\s+[(\#]\w | \w:\s   # idiot - mild, idiot (mild), idiot #mild, idiot: mild
    | [^\W\d]\s*[:=|]\s*[\d.]+$                           # idiot=3
    | ^" | ^\[' | ^'.*'\s | ^\|\s                         # An open quote, a Python list, a Markdown table.
    | ^\*\*\w.*\w\*\*$ | ^`.+`$ | </\w+>                  # Markdown or HTML around a term.
    """,
    re.VERBOSE,
).search
_TERM_COLUMN = re.compile(
    r"(?:(?:bad|banned|blocked|forbidden|offensive|swear|curse|key)[ _-]?)?"
    r"(?:term|word|phrase|pattern|expression|text|(?:block|black|deny)[ _-]?list)s?",
    re.IGNORECASE,
).fullmatch
# With one of these columns, some rows are not terms, or not terms to block.
_DECIDING_COLUMN = re.compile(r"(?:is[ _]?)?(?:regexp?|enabled|disabled|active|allow(?:ed)?)", re.IGNORECASE).fullmatch
_TABLE_SUFFIXES = (".csv", ".tsv")
_LINES_ABOVE_A_HEADER = 10
_LONGEST_HEADER = 10_000


def read_text(file: Path, encoding: str = "utf-8") -> str:
    """Reads a list's text, without its byte order mark."""
    try:
        text = file.read_text(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise CamoError(f"{file} can't be read: {error.strerror}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise CamoError(f"{file.name} is not {encoding} text. Save it as UTF-8, with a term on each line.")
    return text


def read_terms(path: PathLike, encoding: str = "utf-8") -> list[str]:
    """Reads the entries of a list such as a blocklist, from a text, CSV or JSON file."""
    return [" ".join(entry.removeprefix(LITERAL).split()) for _, entry in read_list(path, encoding)]


def read_list(path: PathLike, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Reads each entry of a list, after its place, such as "list.txt, line 3"."""
    file = Path(path).expanduser()
    text = read_text(file, encoding)
    if file.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*[\[{][\s{]*"', text):
        entries = _json_entries(text, file.name)
    else:
        lines = text.splitlines(keepends=True)
        entries = _table_entries(lines, file) or _line_entries(lines, file.name)
    entries = [(place, entry.strip()) for place, entry in entries if _trim(entry)]
    if not entries:
        raise CamoError(f"{file.name} has no terms. Write one on each line.")
    return entries


def list_line(entry: str) -> str:
    """Writes an entry as a line of a text file, in quotes unless it is sure to be read back without them."""
    is_plain = re.fullmatch(r"\*?\w+(?:[ '-]\w+)*\*?", entry) and not _TERM_COLUMN(entry)
    return entry if is_plain else '"' + entry.replace('"', '""') + '"'


def _trim(text: str) -> str:
    """Copying from a web page, or joining files, leaves invisible characters at the ends of a line."""
    return text.strip().strip("\ufeff\u200b\u200e\u200f\u2060\x1a").strip()


def _line_entries(lines: list[str], name: str) -> list[tuple[str, str]]:
    """Reads a term on each line, perhaps with a bullet, a weight or a comment; or one line of terms with commas."""
    kept = [(number, line) for number, line in enumerate(map(_trim, lines), 1) if line and not _COMMENT(line)]
    entries = []
    for index, (number, line) in enumerate(kept):
        place = f"{name}, line {number}"
        is_last = index + 1 == len(kept)
        if bullet := _BULLET.match(line):
            line = line[bullet.end() :]
        elif line.endswith(":") and not is_last and _BULLET.match(kept[index + 1][1]):
            if index > 0:
                raise CamoError(f"{place}: {line!r} starts another list. If its terms are wanted too, put # before it.")
            continue
        elif index == 0 and not is_last and _TERM_COLUMN(line):
            raise CamoError(f"{place}: {line!r} may be a heading. Remove it, or put it in double quotes.")
        fields = _fields(line, place)
        if fields and not fields[0].isdigit() and all(map(_WEIGHT, fields[1:])):
            fields = fields[:1]
        is_row = len(fields) > 1 and (len(kept) > 1 or fields[0].isdigit())
        # Dropping a separator at the start would turn ";)" into ")".
        if is_row or (fields and line[0] in _SEPARATORS):
            raise CamoError(
                f"{place}: {line[:80]!r} could be one phrase, several terms, or a row of a table. Put a phrase in "
                'double quotes, put each term on its own line, or add a header that names one column "term".'
            )
        entries += [(place, field) for field in fields]
    return entries


def _fields(line: str, place: str) -> list[str]:
    """Returns the entries of a line that are not empty, without their quotes."""
    fields = []
    position = 0
    while position < len(line):
        match = _FIELD.match(line, position)
        assert match is not None  # Anything up to a separator is a bare entry.
        position = match.end()
        field = match[match.lastgroup or 0]
        if match.lastgroup == "double":
            field = field.replace('""', '"')
        elif match.lastgroup == "bare" and not field.startswith(LITERAL) and _ANNOTATED(field):
            raise CamoError(
                f"{place}: {field[:80]!r} seems to hold more than a term. Put ' # ' before a note. "
                "If it is all one term, put it in double quotes, and double any inside it."
            )
        fields.append(field)
    return [field for field in fields if field.strip()]


def _find_header(lines: list[str], is_table: bool) -> tuple[int, str, list[str]] | None:
    """Returns the number of lines above a header that names a column of terms, its delimiter, and its cells."""
    has_title = False
    for above, line in enumerate(lines[:_LINES_ABOVE_A_HEADER]):
        if not line.strip() or _COMMENT(line):
            continue
        delimiter = max(",;\t|", key=line.count)
        header = [cell.strip() for cell in next(_csv_rows([line[:_LONGEST_HEADER]], delimiter))]
        is_wide = sum(map(bool, header)) > 1
        can_be_header = is_wide or (is_table and not has_title)
        if can_be_header and any(map(_TERM_COLUMN, header)):
            return above, delimiter, header
        # Only in a spreadsheet can anything stand above the header: a title, in one cell.
        if is_wide or not is_table:
            break
        has_title = has_title or any(header)
    return None


def _table_entries(lines: list[str], file: Path) -> list[tuple[str, str]] | None:
    """Returns the column of terms, or None if no header names one."""
    found = _find_header(lines, file.suffix.lower() in _TABLE_SUFFIXES)
    if found is None:
        return None
    above, delimiter, header = found
    column = _term_column(header, f"{file.name}, line {above + 1}")
    rows = _csv_rows(lines[above + 1 :], delimiter, strict=True)
    entries = []
    place = f"{file.name}, line {above + 2}"
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells) and cells != header and not _COMMENT(cells[0]):
                if any(cells[len(header) :]) or len(cells) <= column:
                    raise CamoError(f"{place} has {len(cells)} cells, but the header has {len(header)}.")
                if "\n" in cells[column]:
                    raise CamoError(f"{place} has several lines in one cell. Give each term its own row.")
                entries.append((place, cells[column]))
            place = f"{file.name}, line {above + 2 + rows.line_num}"
    except csv.Error as error:
        raise CamoError(f"{place} isn't valid CSV: {error}. Check its quotes.") from None
    if not entries or _TERM_COLUMN(entries[0][1]):
        raise CamoError(f"{file.name}, line {above + 1} reads as a header, with no terms under it. Add a true header.")
    if entries[-1][1].lower() == "total":
        raise CamoError(f"{entries[-1][0]} seems to be the table's total. Remove it, or write {LITERAL}total.")
    return entries


def _csv_rows(lines: list[str], delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _term_column(header: list[str], place: str) -> int:
    if {"text", "label"} <= {name.lower() for name in header}:
        raise CamoError(f'{place}: "text" and "label" are a dataset\'s columns. A list of terms has one named "term".')
    if deciding := next(filter(_DECIDING_COLUMN, header), None):
        raise CamoError(f"{place}: {deciding!r} changes what a row means. Keep only the rows to match, and remove it.")
    columns = [column for column, name in enumerate(header) if _TERM_COLUMN(name.strip())]
    if len(columns) != 1:
        raise CamoError(f'{place}: can\'t tell which of {header[:10]} holds the terms. Name only that one "term".')
    return columns[0]


def _as_json_array(json_lines: str) -> str:
    """Joins JSON Lines into one array. Blank lines stay, so that an error names the right line."""
    lines = [line.strip() for line in json_lines.split("\n")]
    items = "\n".join(f"{line}," if line else "" for line in lines)
    return "[" + items.rstrip(",\n") + "]"


def _json_entries(text: str, name: str) -> list[tuple[str, str]]:
    """Reads an array of terms or of records, an object that holds one such array, or JSON Lines."""
    try:
        if name.lower().endswith(".jsonl"):
            text = _as_json_array(text)
        # A number such as 1488 is a term too.
        items = json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise CamoError(f"{name}, line {error.lineno} isn't valid JSON: {error.msg}.") from None
    except RecursionError:
        raise CamoError(f"{name} is nested too deeply to be a list of terms.") from None
    if isinstance(items, dict):
        arrays = [value for value in items.values() if isinstance(value, list)]
        items = arrays[0] if len(arrays) == 1 else None
    if not isinstance(items, list):
        raise CamoError(f'{name} must hold one array of terms, such as ["idiot", "moron"].')
    entries = []
    for number, item in enumerate(items, 1):
        place = f"{name}, item {number}"
        if isinstance(item, dict):
            item = list(item.values())[_term_column(list(item), place)]
        if not isinstance(item, str | None):
            raise CamoError(f"{place} is not a term. Write each as a string.")
        entries.append((place, item or ""))
    return entries
