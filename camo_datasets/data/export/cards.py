"""A Hub card that camo shares with its owner: camo rewrites one marked part and some metadata, and keeps the rest."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, Self

import yaml
from jinja2 import Environment, StrictUndefined
from xxhash import xxh32_hexdigest

from camo_datasets.errors import CamoError, printable

logger = logging.getLogger(__name__)

CARD_FILE = "README.md"

_HEADER = re.compile(r"\s*---\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_START = "<!-- camo rewrites this part. Write above or below it. Its paragraphs: {} -->"
_END = "<!-- End of camo's part. -->"
_OURS = re.compile(f"^{_START.format('(?P<marks>[0-9a-f ]*)')}$(?P<text>.*?)^{_END}", re.DOTALL | re.MULTILINE)


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split()))


def code(text: object) -> str:
    """Returns a user's text as a code span, in which Markdown and HTML mean nothing. Don't use it in a table."""
    line = one_line(text)
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    if line and ticks == "`":
        return f"`{line}`"
    return f"{ticks} {line} {ticks}"


def fill(package: str, template: str, **values: Any) -> str:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"code": code, "one_line": one_line}
    return environment.from_string((files(package) / template).read_text("utf-8")).render(values)


def _paragraphs(text: str) -> list[str]:
    return [paragraph.strip("\n") for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip()]


def _mark(paragraph: str) -> str:
    """Returns a short hash, by which a paragraph that camo wrote is told from one that was edited."""
    return xxh32_hexdigest(" ".join(paragraph.split()).encode())[:6]


def _join(*parts: str) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


@dataclass(frozen=True)
class Card:
    """A card without camo's part. The YAML header stays text, so that its comments and spelling survive."""

    header: str = ""
    above: str = ""
    below: str = ""

    @classmethod
    def parse(cls, contents: bytes | None, place: object) -> Self:
        try:
            text = (contents or b"").decode("utf-8-sig").replace("\r\n", "\n")
            header = _HEADER.match(text)
            card = cls(header[1], text[header.end() :]) if header else cls("", text)
            if not isinstance(card.metadata, dict):
                raise yaml.YAMLError("its header is not a mapping")
        except (ValueError, yaml.YAMLError) as error:
            raise CamoError(f"The {CARD_FILE} in {place} can't be read, so mend it first: {error}") from None
        if not (ours := _OURS.search(card.above)):
            if _END in card.above.split("\n") or re.search(f"(?m)^{_START.format('.*')}", card.above):
                raise CamoError(f"camo's part of the {CARD_FILE} in {place} has lost a marker. Delete that part.")
            return card
        marks = ours["marks"].split()
        edited = [paragraph for paragraph in _paragraphs(ours["text"]) if _mark(paragraph) not in marks]
        if edited:
            logger.warning("What was edited inside camo's part of the card in %s now stands below that part.", place)
        return replace(card, above=card.above[: ours.start()], below=_join(*edited, card.above[ours.end() :]))

    @property
    def metadata(self) -> dict[str, Any]:
        return yaml.safe_load(self.header) or {}

    def entries(self, key: str) -> list[dict[str, Any]]:
        """Returns the mappings under a key that holds one, or a list of them."""
        value = self.metadata.get(key)
        return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, dict)]

    def with_metadata(self, values: Mapping[str, Any]) -> Self:
        """Sets these keys, and removes those whose value is None."""
        before = self.metadata
        root = yaml.compose(self.header, yaml.SafeLoader)
        values = {key: value for key, value in values.items() if before.get(key) != value}
        lines = self.header.splitlines(keepends=True)
        if root and (
            root.flow_style or root.start_mark.column
        ):  # Its keys don't each start a line, so it is rewritten.
            lines = []
            values = before | values
        elif root:
            starts = [key.start_mark.line for key, _ in root.value]
            for (key, _), start, stop in zip(root.value, starts, [*starts[1:], len(lines)], strict=True):
                if key.value in values:
                    lines[start:stop] = [line if line.lstrip().startswith("#") else "" for line in lines[start:stop]]
        added = {key: value for key, value in values.items() if value is not None}
        return replace(self, header="".join(lines) + (yaml.safe_dump(added, sort_keys=False) if added else ""))

    def with_defaults(self, values: Mapping[str, Any]) -> Self:
        present = self.metadata
        return self.with_metadata({key: value for key, value in values.items() if key not in present})

    def with_text_of(self, other: "Card") -> Self:
        """Adds the paragraphs of another card that this one lacks."""
        present = set(map(_mark, _paragraphs(_join(self.above, self.below))))

        def missing(text: str) -> list[str]:
            return [paragraph for paragraph in _paragraphs(text) if _mark(paragraph) not in present]

        return replace(
            self, above=_join(self.above, *missing(other.above)), below=_join(self.below, *missing(other.below))
        )

    def render(self, ours: str) -> bytes:
        start = _START.format(" ".join(map(_mark, _paragraphs(ours))))
        return f"---\n{self.header}---\n\n{_join(self.above, start, ours, _END, self.below)}\n".encode()
