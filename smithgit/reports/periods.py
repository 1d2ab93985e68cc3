"""The stretches of time that reports cover. Days are those of UTC, as in the logs."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from smithgit.errors import SmithError

DAY = timedelta(days=1)
BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
NAMED = {"today": "1d", "day": "1d", "week": "7d", "month": "30d", "quarter": "90d", "year": "365d"}
HINT = "give one like week, 14d, 2031-05, 2031-05-04..2031-05-18 or all"
MAX_SLICES = 31


class Period(NamedTuple):
    start: datetime
    end: datetime  # not part of it

    def holds(self, moment: datetime) -> bool:
        return self.start <= moment < self.end

    def slices(self) -> list[Period]:
        """Days, or as many weeks at a time as keeps a chart readable."""
        days = (self.end - self.start).days
        step = DAY * (1 if days <= MAX_SLICES else 7 * -(-days // (7 * MAX_SLICES)))
        starts = (self.start + step * n for n in range(-(-days // step.days)))
        return [Period(start, start + min(step, self.end - start)) for start in starts]

    def __str__(self) -> str:
        first, last = self.start.date(), (self.end - DAY).date()
        return str(first) if first == last else f"{first} to {last}"


def parse(text: str, now: datetime) -> Period:
    tomorrow = midnight(now) + DAY
    typed = "".join(text.lower().split())
    first, dots, last = (".." if typed == "all" else typed).partition("..")
    try:
        if dots:
            start = _single(first, tomorrow).start if first else BEGINNING
            period = Period(start, _single(last, tomorrow).end if last else tomorrow)
        else:
            period = _single(first, tomorrow)
    except (ValueError, OverflowError):
        raise SmithError(f"{text[:40]!r} is not a period", HINT) from None
    if period.start >= period.end:
        raise SmithError(f"the period {text[:40]!r} ends before it starts", HINT)
    return period


def midnight(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def _single(text: str, tomorrow: datetime) -> Period:
    if text == "yesterday":
        return Period(tomorrow - 2 * DAY, tomorrow - DAY)
    if last := re.fullmatch(r"(\d{1,5})([dw])", NAMED.get(text, text)):
        return Period(tomorrow - DAY * int(last[1]) * (7 if last[2] == "w" else 1), tomorrow)
    if not (date := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text)):
        raise ValueError(text)
    year, month, day = date.groups()
    start = datetime(int(year), int(month or 1), int(day or 1), tzinfo=UTC)
    if day:
        return Period(start, start + DAY)
    return Period(start, (start + DAY * (31 if month else 366)).replace(day=1))
