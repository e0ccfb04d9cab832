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
from pathlib import Path, PurePosixPath
from typing import IO, Any

from camo_datasets.errors import CamoError, flag

_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
# UTF-32 comes first, since its mark starts with that of UTF-16.
_ENCODINGS_BY_MARK = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "cp1252": (b"",),
}


def is_unicode(text: str) -> bool:
    """False if the text holds half of a surrogate pair, which is also how an undecodable byte is read."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


@dataclass(frozen=True)
class DataFile:
    path: Path
    member: str = ""  # Its name inside the zip file at `path`.
    key: str | None = None  # The one table to read, in a JSON file that holds several.

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name or self.path.name

    @property
    def _uncompressed_name(self) -> PurePosixPath:
        name = PurePosixPath(self.name.lower())
        return PurePosixPath(name.stem) if name.suffix in _DECOMPRESSORS else name

    @property
    def stem(self) -> str:
        """For Test.csv.gz, "test"."""
        return self._uncompressed_name.stem

    @property
    def suffix(self) -> str:
        """For Test.csv.gz, ".csv"."""
        return self._uncompressed_name.suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The uncompressed contents."""
        try:
            with ExitStack() as stack:
                file: IO[bytes] = stack.enter_context(self.path.open("rb"))
                if self.member:
                    file = stack.enter_context(zipfile.ZipFile(file).open(self.member))
                decompress = _DECOMPRESSORS.get(PurePosixPath(self.name.lower()).suffix)
                yield stack.enter_context(decompress(file)) if decompress else file
        except _UNREADABLE as error:
            raise CamoError(f"{self.name} can't be read: {error}.") from None

    def lines(self, encoding: str, longest: int) -> Iterator[str]:
        """The lines of text, none of which may have more than `longest` characters."""
        try:
            with self.open() as contents, io.TextIOWrapper(contents, encoding, "surrogateescape") as file:
                for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                    if len(line) > longest:
                        raise CamoError(
                            f"{self.name}: line {number} has more than the limit of {longest:,} characters."
                        )
                    if (number == 1 and "\0" in line) or not (line.isascii() or is_unicode(line)):
                        raise UnicodeError(f"line {number} is not {encoding}")
                    yield line.removeprefix("\ufeff")
        except UnicodeError as error:
            with self.open() as contents:
                start = contents.read(4)
            likely = next(name for name, marks in _ENCODINGS_BY_MARK.items() if start.startswith(marks))
            likely = {0: "utf-16-be", 1: "utf-16-le"}.get(start.find(0), likely) if likely == "cp1252" else likely
            fix = f"Save it as UTF-8, or name its encoding, as in {flag('encoding', likely)}"
            raise CamoError(f"{self.name}: {error}. {fix}.") from None
