"""Dates and times found in one utterance."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta

Window = tuple[time, time]
MORNING: Window = (time(0), time(11, 59))
AFTERNOON: Window = (time(12), time(23, 59))
EVENING: Window = (time(17), time(23, 59))
SOME_DAY = datetime(2001, 1, 1, tzinfo=UTC)
"""Stands for today where it matters only whether a day is named, or which day of the month."""
_LOOK_AHEAD = timedelta(days=60)


@dataclass
class When:
    dates: list[date] = field(default_factory=list)
    times: list[tuple[time, ...]] = field(default_factory=list)
    """Each with its possible readings, the likelier first: "three" is 15:00 or 03:00."""
    window: Window | None = None
    unclear: bool = False
    """A day was spoken of, but which one is not certain. `dates` is then empty."""
    span: tuple[date, date] | None = None
    """The first and last day of a stretch such as "next week"."""
    flexible: bool = False
    """Any day of the span will do, as in "the earliest"."""
    either: bool = False
    """The dates are offered as a choice, as in "Monday or Tuesday"."""
    by_weekday: set[date] = field(default_factory=set)
    """The dates that were named by their weekday alone, so that the week is a guess."""
    destinations: set[date] = field(default_factory=set)
    """The dates that something is to be moved to."""
    ruled_out: set[date] = field(default_factory=set)
    """The days that a search must skip, as in "any day but Friday"."""
    refuses_a_time: bool = False

    def __bool__(self) -> bool:
        return bool(self.dates or self.times or self.window or self.unclear)

    def rule_out(self, first: date, last: date | None = None, *, weekly: bool = False) -> None:
        """With `weekly`, the weekday of `first` is ruled out in every week that a search can reach."""
        if weekly:
            self.ruled_out |= {first + timedelta(weeks=weeks) for weeks in range(-1, _LOOK_AHEAD.days // 7 + 2)}
        self.ruled_out |= {first + timedelta(days=days) for days in range(((last or first) - first).days + 1)}

    def first_allowed(self, day: date) -> date:
        while day in self.ruled_out:
            day += timedelta(days=1)
        return day

    def leave_day_open(self, today: date) -> None:
        """For "any day" and "the earliest"."""
        self.flexible = True
        if not self.unclear:
            self.dates, self.span = [self.first_allowed(today)], (today, today + _LOOK_AHEAD)


def part_of_day(named: list[tuple[Window, bool]]) -> Window | None:
    """Takes each part of the day with whether it was refused. One that is asked for counts before what is left."""
    refused = {part for part, is_refused in named if is_refused}
    left = [part for part in (MORNING, AFTERNOON) if part not in refused]
    return next((part for part, is_refused in named if not is_refused), left[0] if len(left) == 1 else None)


def week_of(day: date) -> tuple[date, date]:
    monday = day - timedelta(days=day.weekday())
    return monday, monday + timedelta(days=6)


def readings(hour: int, minute: int, afternoon: bool | None) -> tuple[time, ...]:
    if hour > 23 or minute > 59:
        return ()
    if hour > 12 or hour == 0:
        return (time(hour, minute),)
    early, late = time(hour % 12, minute), time(hour % 12 + 12, minute)
    if afternoon is not None:
        return (late if afternoon else early,)
    return (early, late) if 7 <= hour < 12 else (late, early)
