"""A user's data file, which may be compressed or inside a zip file."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from camo_datasets.data.reader.problems import BadRows, option_needed
from camo_datasets.errors import CamoError, flag

_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
# UTF-32 comes first, since its mark starts with that of UTF-16.
_ENCODINGS_BY_MARK = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
# A few lines that can't be decoded are damage, and so is one more for each line that shows the encoding to be right.
_FEW_DAMAGED_LINES = 3


def is_unicode(text: str) -> bool:
    """Returns False if the text holds half of a surrogate pair, which is also how an undecodable byte is read."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class _OwnPosition(io.RawIOBase):
    """One of several passes over a file that is already open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        contents = self._file.read(len(buffer))
        buffer[: len(contents)] = contents
        self._position += len(contents)
        return len(contents)


@dataclass(frozen=True)
class DataFile:
    """A file, or a part of one, that holds one table.

    Attributes:
        path: Where it is.
        member: Its name inside the zip file at `path`, if it is in one.
        key: The one table to read, in a JSON file that holds several.
        contents: An open temporary file that has no name on disk. `path` then only names it.
        is_lines: Whether it has a text on each line, and no header.
    """

    path: Path
    member: str = ""
    key: str | None = None
    contents: IO[bytes] | None = None
    is_lines: bool = False

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name or self.path.name

    @property
    def _uncompressed_name(self) -> PurePosixPath:
        name = PurePosixPath(self.name.lower())
        return PurePosixPath(name.stem) if name.suffix in _DECOMPRESSORS else name

    @property
    def stem(self) -> str:
        """The stem of Test.csv.gz is "test"."""
        return self._uncompressed_name.stem

    @property
    def suffix(self) -> str:
        """The suffix of Test.csv.gz is ".csv"."""
        return self._uncompressed_name.suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Opens the uncompressed contents."""
        try:
            with ExitStack() as stack:
                opened = io.BufferedReader(_OwnPosition(self.contents)) if self.contents else self.path.open("rb")
                file: IO[bytes] = stack.enter_context(opened)
                if self.member:
                    file = stack.enter_context(zipfile.ZipFile(file).open(self.member))
                decompress = _DECOMPRESSORS.get(PurePosixPath(self.name.lower()).suffix)
                yield stack.enter_context(decompress(file)) if decompress else file
        except _UNREADABLE as error:
            raise CamoError(f"{self.name} can't be read: {error}.") from None

    def lines(self, encoding: str, longest: int, bad_rows: BadRows | None = None) -> Iterator[str]:
        """Yields the lines of text, none of which may have more than `longest` characters.

        Where bad rows are tolerated, a few lines may come with undecodable bytes, as halves of surrogate pairs.
        """
        bad_rows = bad_rows or BadRows()
        damage_allowed = _FEW_DAMAGED_LINES if bad_rows.tolerated else 0
        try:
            with self.open() as contents, io.TextIOWrapper(contents, encoding, "surrogateescape") as file:
                for number, line in enumerate(self._whole_lines(file, longest, bad_rows), 1):
                    if not line.isascii():
                        if not is_unicode(line):
                            damage_allowed -= 1
                        elif bad_rows.tolerated:
                            damage_allowed += 1
                    if damage_allowed < 0 or (number == 1 and "\0" in line):
                        raise UnicodeError(f"line {number} is not {encoding}")
                    yield line.removeprefix("\ufeff")
        except UnicodeError as error:
            fix = f"Save it as UTF-8, or name its encoding, as in {flag('encoding', self._likely_encoding())}"
            raise option_needed(f"{self.name}: {error}", "encoding", fix, "Save it as UTF-8") from None

    def _whole_lines(self, file: IO[str], longest: int, bad_rows: BadRows) -> Iterator[str]:
        pieces = iter(partial(file.readline, longest + 1), "")
        try:
            for number, line in enumerate(pieces, 1):
                if len(line) > longest:
                    problem = f"{self.name}: line {number} has more than the limit of {longest:,} characters."
                    bad_rows.add("too long", CamoError(problem))
                    while not line.endswith("\n"):
                        line = next(pieces, "\n")
                    line = "\n"  # The later lines then keep their numbers.
                yield line
        except EOFError as error:  # A compressed log may still be being written.
            bad_rows.add("cut off", CamoError(f"{self.name} can't be read to its end: {error}."))

    def _likely_encoding(self) -> str:
        with self.open() as contents:
            start = contents.read(4)
        for name, marks in _ENCODINGS_BY_MARK.items():
            if start.startswith(marks):
                return name
        # In UTF-16 with no mark, one byte of each ASCII character is zero.
        return {0: "utf-16-be", 1: "utf-16-le"}.get(start.find(0), "cp1252")
