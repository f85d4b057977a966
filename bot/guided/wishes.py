"""What the caller has said about when to come, while it is not yet one day and one time."""

from dataclasses import dataclass, field
from datetime import date, time, timedelta

from bot.guided.choices import Option
from flows.languages.when import AFTERNOON, When, Window

OFFERED = 3
_AFTER_LUNCH = time(13)
# Each day is one request, and the state machine allows ten between two turns of the caller's.
_MAX_DAYS_TRIED = 6


@dataclass
class Wishes:
    times: tuple[time, ...] = ()
    """The times that would do, best first. They have not been compared with the free ones yet."""
    window: Window | None = None
    day_unclear: bool = False
    week: date | None = None
    """A day in the week that is being spoken of."""
    last_day: date | None = None
    """Set when any day up to this one will do."""
    other_days: list[date] = field(default_factory=list)
    """What is left of "Monday or Tuesday"."""
    search: When = field(default_factory=When)
    """The words that left the day open, which may have ruled some days out."""
    days_tried: int = 0

    def day_in(self, when: When, today: date) -> date | None:
        """Returns the one day to try first. After "next Tuesday", "Wednesday" means that week's."""
        self.other_days = when.dates[1:] if when.dates or when.unclear else self.other_days
        if when.span:
            self.search, first = when, when.first_allowed(max(when.span[0], today))
            searching = first <= when.span[1] and (when.flexible or when.window or when.times)
            self.week, self.last_day, self.days_tried = first, when.span[1] if searching else None, 0
            self.day_unclear = not searching
            return first if searching else None
        self.day_unclear = when.unclear or (len(when.dates) > 1 and not when.either)
        if self.day_unclear or not when.dates:
            return None
        day = when.dates[0]
        if self.week and day in when.by_weekday:
            in_week = self.week + timedelta(days=day.weekday() - self.week.weekday())
            day = in_week if in_week > today else day
        if day in when.by_weekday & when.ruled_out and day + timedelta(weeks=1) not in when.ruled_out:
            day += timedelta(weeks=1)  # In "not tomorrow, but a Wednesday", a later week is meant.
        self.week, self.last_day, self.days_tried = self.week if self.other_days else day, None, 0
        return day

    def next_day(self, day: date, next_free: date | None) -> date | None:
        """Returns the next day to try, if the caller left the day open."""
        if self.other_days:
            return self.other_days.pop(0)
        following = self.search.first_allowed(next_free or day + timedelta(days=1))
        self.days_tried += 1
        if not self.last_day or following > self.last_day or self.days_tried >= _MAX_DAYS_TRIED:
            self.last_day = None
            return None
        self.week = following
        return following

    def suit(self, options: list[Option]) -> bool:
        if self.times:
            return any(_time(each) in self.times for each in options)
        return bool(self._in_window(options))

    def best_times(self) -> list[time]:
        return sorted(self.times, key=lambda each: not (self.window and self.window[0] <= each <= self.window[1]))

    def to_offer(self, options: list[Option], near: time | None) -> list[Option]:
        """Returns nothing when no option lies in the caller's part of the day."""
        if near:
            nearest = sorted(options, key=lambda each: abs(_minutes(_time(each)) - _minutes(near)))
            return [each for each in options if each in nearest[:OFFERED]]
        options = self._in_window(options)
        # These are spread out, so that the caller hears the whole range.
        return options if len(options) <= OFFERED else [options[0], options[len(options) // 2], options[-1]]

    def _in_window(self, options: list[Option]) -> list[Option]:
        start, end = self.window or (time.min, time.max)
        fitting = [each for each in options if start <= _time(each) <= end]
        # A morning's clinic that runs past noon is not what a caller means by the afternoon.
        return [each for each in fitting if self.window != AFTERNOON or _time(each) >= _AFTER_LUNCH] or fitting


def _time(option: Option) -> time:
    return time.fromisoformat(option["value"])


def _minutes(moment: time) -> int:
    return moment.hour * 60 + moment.minute
