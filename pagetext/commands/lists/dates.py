"""An export's dates, in ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

_NO_DATE = re.compile(r"|0|-\d+|null|none|n/a", re.IGNORECASE)
_EPOCH = re.compile(r"(\d{9,10})(?:\d{3}){0,2}(?:\.\d+)?")  # Seconds, milliseconds or microseconds.
_CHROME_EPOCH = re.compile(r"1\d{16}")  # Microseconds since 1601.
_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})(?:,? \d\d?:.*)?")
_DAYS = ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y")


def iso_date(written: str, *, day_first: bool = False) -> str | None:
    """A time in UTC, or a day alone. Raises ValueError for one that cannot be read, or that can be read in two ways."""
    if _NO_DATE.fullmatch(written):
        return None
    if epoch := _EPOCH.fullmatch(written):
        return _in_utc(datetime.fromtimestamp(int(epoch[1]), UTC))
    if _CHROME_EPOCH.fullmatch(written):
        return _in_utc(datetime(1601, 1, 1) + timedelta(microseconds=int(written)))
    if parts := _YEAR_LAST.fullmatch(written):
        day, month = int(parts[1]), int(parts[3])
        if not day_first and day != month and max(day, month) <= 12:
            raise ValueError(written)
        return date(int(parts[4]), *((month, day) if month <= 12 else (day, month))).isoformat()
    if ":" in written:
        try:
            return _in_utc(datetime.fromisoformat(written.upper().removesuffix(" UTC")))
        except OverflowError:
            raise ValueError(written) from None
    for form in _DAYS:
        with suppress(ValueError):
            return datetime.strptime(written, form).date().isoformat()
    return date.fromisoformat(written).isoformat()


def _in_utc(moment: datetime) -> str:
    return (moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta())).isoformat(timespec="seconds") + "Z"
