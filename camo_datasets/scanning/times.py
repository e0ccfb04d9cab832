"""Reads the cells of a column of times as seconds since 1970."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache

from dateutil import parser, tz

from camo_datasets.errors import CamoError, flag

# A time outside these years is a placeholder, such as 0 or 0001-01-01.
_EARLIEST_SECONDS = datetime(1980, 1, 1, tzinfo=UTC).timestamp()
_LATEST_SECONDS = datetime(2100, 1, 1, tzinfo=UTC).timestamp()
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_WITH_NO_ZONE = datetime(1970, 1, 1)
_SECONDS_AN_HOUR = 3_600
_SECONDS_A_DAY = 86_400
_SPREADSHEET_DAYS_TO_1970 = 25_569
_NO_YEAR = datetime(1, 1, 1)  # dateutil would take what a text lacks from today's date.
_LONGEST_TIME = 100
_MONTHS = 12
_ROWS_TO_GIVE_UP_AFTER = 1_000

_NUMBER = re.compile(r"\d+(?:\.\d*)?(?:[eE]\+?\d+)?").fullmatch
_SECONDS = re.compile(r"(?<=\d:\d\d):(\d\d(?:[.,]\d+)?)")
_DAY_AND_MONTH = re.compile(r"\D*(\d\d?)([/.-])(\d\d?)\2\d\d").match
# JavaScript and Go write a zone's name beside its offset. dateutil would read GMT-0800 as east of GMT.
_ZONE_BESIDE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|(?<=[+-]\d{4}) (?:[A-Z]+|\(.*\))$")
_HOURS_BY_ZONE = {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}  # RFC 2822.


def _zone(name: str | None, offset: int | None) -> tzinfo | int:
    """A time with no zone is taken for UTC. One with an unknown zone isn't read."""
    if offset is not None or name is None:
        return offset or 0
    if name in _HOURS_BY_ZONE:
        return _SECONDS_AN_HOUR * _HOURS_BY_ZONE[name]
    if zone := tz.gettz(name):
        return zone
    raise ValueError(f"Unknown zone {name}.")


def _seconds(text: str, day_first: bool = False) -> float | None:
    if _NUMBER(text):  # Its size shows its unit: seconds or a fraction of one, or a spreadsheet's days.
        number = float(text)
        as_spreadsheet_days = round(_SECONDS_A_DAY * (min(number, _LATEST_SECONDS) - _SPREADSHEET_DAYS_TO_1970))
        for seconds in (number, number / 1e3, number / 1e6, number / 1e9, as_spreadsheet_days):
            if _EARLIEST_SECONDS <= seconds < _LATEST_SECONDS:
                return seconds
        if len(text) not in (len("20250131"), len("202501311430"), len("20250131143000")):
            return None
    try:
        moment = _parse(text, day_first)
        seconds = (moment - (_EPOCH if moment.tzinfo else _EPOCH_WITH_NO_ZONE)).total_seconds()
    except (ValueError, ArithmeticError):
        return None
    return seconds if _EARLIEST_SECONDS <= seconds < _LATEST_SECONDS else None


def _parse(text: str, day_first: bool) -> datetime:
    # Python's own parser is far faster, but it takes any character after the date for a separator, even a digit.
    if not text.isdigit():
        try:
            return datetime.fromisoformat(text.removesuffix(" UTC").replace("/", "-"))
        except ValueError:  # This is far quicker than `suppress`, and runs for every row.
            pass
    without_zone_name = _ZONE_BESIDE_OFFSET.sub("", text)
    minute = _parse_any_form(_SECONDS.sub("", without_zone_name, count=1), day_first)
    seconds = _SECONDS.search(text)
    if not seconds:
        return minute
    return minute + timedelta(seconds=float(seconds[1].replace(",", ".")))


@lru_cache(maxsize=4096)
def _parse_any_form(text: str, day_first: bool) -> datetime:
    """It is slow, so it is given no seconds, and the messages of one minute share a call."""
    return parser.parse(text, default=_NO_YEAR, dayfirst=day_first, tzinfos=_zone)


def _as_text(cell: str | None) -> str:
    return (cell or "").strip()[:_LONGEST_TIME]


def is_time(cell: str | None) -> bool:
    return _seconds(_as_text(cell)) is not None


def _shows_day_first(date: re.Match[str]) -> bool | None:
    """Returns None if the date could be read either way. Nobody writes the month first with dots."""
    first, separator, second = date.groups()
    if separator == "." or int(first) > _MONTHS:
        return True
    return False if int(second) > _MONTHS else None


class TimeColumn:
    """Reads a column's cells, and counts those that have no time.

    Args:
        name: The column's name.
        all_cells: Starts a new pass over the column. That is only needed for a date such as 01/02/2025.
        day_first: Whether such a date has its day first, if the user has said.
        was_named: Whether the user chose the column, in which case it is an error if it can't be read.
    """

    def __init__(
        self, name: str, *, all_cells: Callable[[], Iterable[str | None]], day_first: bool | None, was_named: bool
    ) -> None:
        self._name = name
        self._all_cells = all_cells
        self._given_day_first = day_first
        self._was_named = was_named
        self._timed = 0
        self._untimed = 0
        self._first_unread = ""
        self._advice = "Write times as 2025-01-31 14:30, or as seconds since 1970"

    @cached_property
    def _is_day_first(self) -> bool | None:
        """Unless the user has said, the first date in the column that can be read only one way decides."""
        if self._given_day_first is not None:
            return self._given_day_first
        dates = (_DAY_AND_MONTH(_as_text(cell)) for cell in self._all_cells())
        orders = (_shows_day_first(date) for date in dates if date)
        return next((order for order in orders if order is not None), None)

    def seconds(self, cell: str | None, row: str) -> float | None:
        text = _as_text(cell)
        seconds = self._read(text)
        if seconds is not None:
            self._timed += 1
            return seconds
        self._untimed += 1
        if text and not self._first_unread:
            self._first_unread = f"{text[:40]!r} in row {row}"
        if self._untimed == _ROWS_TO_GIVE_UP_AFTER:
            self.check_some_were_read()
        return None

    def _read(self, text: str) -> float | None:
        if not _DAY_AND_MONTH(text):
            return _seconds(text)
        if self._is_day_first is not None:
            return _seconds(text, self._is_day_first)
        self._advice = f"Say whether the day comes first, with {flag('day_first')} or --no-day-first (or False)"
        return None

    def check_some_were_read(self) -> None:
        if self._was_named and self._first_unread and not self._timed:
            raise CamoError(f"{flag('time_column')} has {self._first_unread}. {self._advice}.")

    def notes(self) -> Iterator[str]:
        if self._untimed:
            problem = f"{self._untimed:,} messages have no time in {self._name!r}"
            yield f"{problem}, so they count for no trend and no retry. {self._advice}."
