"""Reads a column of dates or of times in one format, and asks where a guess would matter."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mireg.cells.spellings import COMPACT_TIME, MONTH, PERIOD, TIME
from mireg.errors import InputError

# Each is replaced in turn. Only the order of the numbers that remain is left to guess.
_FIELDS = {
    r"(:\d\d(?:[.,]\d+)? ?)[+-]\d\d:?\d\d$": r"\1%z",
    r"(?<=:\d\d)([.,])\d+": r"\1%f",
    r"\d\d?:\d\d:\d\d(?![:\d])": "%H:%M:%S",
    r"\d\d?:\d\d(?![:\d])": "%H:%M",
    r"%H(.*)[AP]M": r"%I\1%p",
    r"^[a-z]+day": "%A",
    r"^(?:mon|tue|wed|thu|fri|sat|sun)": "%a",
    rf"{MONTH}[a-z]+": "%B",
    MONTH: "%b",
    r"\d{4}": "%Y",
}


def read_dates(cells: NDArray[Any], date_format: str | None, column: str) -> pd.DatetimeIndex:
    """The cells as dates, in the format that fits most of them. The others are NaT."""
    # A probe spares slow work on every cell in each spelling or format that is plainly wrong.
    probed = slice(None, None, len(cells) // 50 + 1)
    if not date_format and any(_as_iso(cell) != cell for cell in cells[probed]):
        cells = np.array(list(map(_as_iso, cells)), dtype=object)
    formats = [date_format] if date_format else _likely_formats(cells)
    probe = {each: sum(parse(cells[probed], each).notna()) for each in formats}
    readings = {each: parse(cells, each) for each in formats if probe[each] == max(probe.values())}
    misses = {each: np.count_nonzero(dates.isna()) for each, dates in readings.items()}
    best, *rivals = sorted(readings, key=misses.__getitem__)
    for rival in rivals:
        # Where both readings put the rows in one order, the information is the same.
        if not misses[rival] and (readings[best].argsort() != readings[rival].argsort()).any():
            example = cells[np.argmax(readings[best] != readings[rival])]
            raise InputError(
                f"In column {column!r}, {example!r} may have the day or the month first. "
                f"Pass --date-format '{best}' or '{rival}', or parse it first."
            )
    return _in_one_century(readings[best], column) if "%y" in best else readings[best]


def _as_iso(cell: str) -> str:
    """A compact time, or the first month of a quarter, as ISO 8601 spells it."""
    if time := COMPACT_TIME.fullmatch(cell):
        return f"{time[1].replace('-', '')}T{time[2].replace(':', '')}"
    if period := PERIOD.fullmatch(cell):
        month = int(period[3] or 3 * int(period[2] or period[4]) - 2)
        return f"{period[1] or period[5]}-{month:02}"
    return cell


def _in_one_century(dates: pd.DatetimeIndex, column: str) -> pd.DatetimeIndex:
    """Two-digit years lie on a circle, and the dates start after its one wide gap."""
    years = np.unique(dates.dropna().year)
    if len(years) < 2:
        return dates
    gaps = np.diff(years, append=years[0] + 100)
    second, widest = np.sort(gaps)[-2:]
    if widest <= min(50, 1.5 * second):
        raise InputError(f"The century is in doubt in column {column!r}. Write four-digit years.")
    return dates.where(dates.year <= years[gaps.argmax()], dates - pd.DateOffset(years=100))


def read_times(cells: NDArray[Any], column: str) -> pd.TimedeltaIndex:
    """Cells that match ``TIME``, as durations or the time since midnight."""
    parts = [TIME.findall(cell)[0] for cell in cells]
    # '12:30' is in hours, unless lap times or its own size show that it is in minutes.
    short = max((int(part[2]) for part in parts if not part[4]), default=0)
    hours = [int(part[2]) for part in parts if part[4]]
    in_minutes = not hours and any(part[5] and not part[4] for part in parts)
    if hours and max(hours) < short < 60 and not any(part[6] for part in parts):
        if short < 24:
            raise InputError(
                f"In column {column!r}, times such as {short}:00 may be in hours or in minutes. "
                "Write all of them as H:MM:SS."
            )
        in_minutes = True
    ticks = []
    for days, minus, first, second, third, fraction, half in parts:
        lead = int(first) % 12 + 12 * (half in "pP") if half else int(first)
        seconds = (lead * 60 + int(second)) * (1 if (in_minutes or fraction) and not third else 60)
        seconds += int(days or 0) * 86_400 + int(third or 0)
        ticks.append((-1 if minus else 1) * (seconds * 10**9 + round(float(fraction or 0) * 1e9)))
    return pd.to_timedelta(ticks)


def _likely_formats(cells: NDArray[Any]) -> list[str]:
    formats = ["ISO8601"]  # It allows a different precision in each row.
    # '20-01-15' may start with its year, if that part varies less than the last.
    parts = [{cell[i : i + 2] for cell in cells if cell[3:5].isdecimal()} for i in (0, 6)]
    usual = ["mdy", "dmy", "ymd"] if len(parts[0]) < len(parts[1]) else ["mdy", "dmy"]
    for form in cells[:: len(cells) // 5 + 1]:
        for pattern, code in _FIELDS.items():
            form = re.sub(pattern, code, form, count=1, flags=re.IGNORECASE)
        first, *texts = re.split(r"\d\d?", form)
        spelt = "y" * ("%Y" in form) + "m" * ("%b" in form.lower())
        spelt += "d" * (len(spelt) + len(texts) < 3 and "%M" not in form)  # Just a month.
        # Nobody writes year, day, month, nor the month first with dots.
        orders = ["ymd"] if form.startswith("%Y") else usual
        for order in orders[bool(re.match(r"\d\d?\.", form)) :]:
            codes = [f"%{code}" for code in order if code not in spelt]
            if len(codes) == len(texts):
                formats.append(first + "".join(map(str.__add__, codes, texts)))
    return list(dict.fromkeys(formats))


def parse(cells: NDArray[Any], date_format: str) -> pd.DatetimeIndex:
    """The cells as dates in UTC, with NaT for those that do not fit the format."""
    try:
        dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"Cannot use the date format {date_format!r}: {error}") from error
    return dates.tz_localize(None)
