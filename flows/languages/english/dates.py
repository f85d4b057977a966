"""Spoken English dates and times, by rule.

dateparser and ovos-date-parser both answer with a wrong date where they should give up: each reads "January fifth"
as another day in January, and drops the half hour from "3.30 in the afternoon".
"""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from flows.languages.english.forms import MONTHS, EnglishForms
from flows.languages.english.limits import IS_BUSY, as_before_or_after
from flows.languages.english.numbers import in_figures
from flows.languages.when import AFTERNOON, EVENING, MORNING, When, part_of_day, readings, week_of

_MONTHS = [name.lower() for name in MONTHS]
_WEEKDAYS = [name.lower() for name in EnglishForms.weekdays]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})"
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)})s?"
_ALSO_WEEKDAY = rf"(?:(?:(?:this|next) )?{_WEEKDAY},? )?"
_NOT_A_CLOCK = r"(?![:.]\d| ?[ap]m\b| o'?clock)"
_YEAR = r"(?:,? (?P<year>(?:19|20) ?\d\d))?"
_REFUSED = re.compile(
    r"\b(?:not|except(?: for)?|instead of|rather than|other than|but|not (?:free|available)"
    r"|(?:can't|cannot)(?: \w+){1,2}"
    r"|(?:keep|leave|don't (?!work|teach|mind)\w+)(?: my| the)?(?: 1| appointment)?) (?:on |at )?$"
)
# The second half is a slip of the tongue, as in "Tuesday, no, Wednesday".
_REFUSED_AFTER = re.compile(
    r" (?:doesn't|does not|don't work|won't|isn't|aren't)\b"
    r"|(?:'s| is| are) (?:not|no good|bad|out|impossible|(?:a bit |much |far )?too (?:early|late|soon))\b"
    rf"|[,.]* (?:no|sorry|i mean|or rather|wait)(?:,? (?:no|wait|sorry|i mean|make (?:it|that)))*,? (?:\d|@|{_WEEKDAY})"
)
_LOOK_BACK_CHARS = 150  # Without a limit, a long turn would be read again for each day or time in it.
# What is said of a list holds for each day in it: "not today or tomorrow".
_LISTED = rf"(?:[@~]+|today|tomorrow|(?:{'|'.join(_WEEKDAYS)}|morning|afternoon)s?)"
_LIST_BEFORE = re.compile(rf"(?:{_LISTED}, ){{0,5}}(?:{_LISTED},? (?:and|n?or) (?:on )?){{1,5}}$")
_LIST_AFTER = re.compile(rf"^(?:, {_LISTED}){{0,5}}(?:,? (?:and|or) {_LISTED})+")
# A day is not refused in this way, since it may be that of the appointment that the caller must move.
_BUSY_THEN = re.compile(rf"{IS_BUSY}(?: on)?(?: [@~]+)?(?: in| during)?(?: the| all| every| most)? $")
# A day beside one of these is only a point to count from.
_SHIFTS = re.compile(
    r"\b(?:weeks?|weekend|months?|year|fortnight|(?<!what )(?<!which )days|last|ago|following|yesterday)\b"
    r"|(?:before|after|next) @|@ after\b(?! (?:\d\d?\b(?!st|nd|rd|th)|half|quarter|lunch|work|school))|\d/\d"
    r"|~ through @"
)
_PARTS = {"morning": MORNING, "afternoon": AFTERNOON, "evening": EVENING, "tonight": EVENING, "night": EVENING}


def _calendar_day(match: re.Match[str], today: date) -> date:
    month, day = _MONTHS.index(match["month"]) + 1, int(match["day"])
    year = int(match["year"].replace(" ", "")) if match["year"] else None
    return date(year or today.year + ((month, day) < (today.month, today.day)), month, day)


def _day_of_month(match: re.Match[str], today: date) -> date:
    day = int(match["day"])
    month = today.month + (match["which"] == "next" if match["which"] else day < today.day)
    return date(today.year + (month > 12), (month - 1) % 12 + 1, day)


def _weekday(match: re.Match[str], today: date) -> date:
    ahead = _WEEKDAYS.index(match["weekday"]) - today.weekday()
    if "next" in match[0]:
        return today + timedelta(days=ahead + 7)
    if "this week" in match[0]:
        return today + timedelta(days=ahead)
    return today + timedelta(days=ahead % 7 or (0 if match[0].startswith("this") else 7))


def _from_today(match: re.Match[str], today: date) -> date:
    return today + timedelta(days=int(match["count"].replace("a", "1")) * (7 if match["unit"] == "week" else 1))


_DATES: list[tuple[str, Callable[[re.Match[str], date], date]]] = [
    (r"20\d\d-\d\d-\d\d", lambda match, _: date.fromisoformat(match[0])),
    (rf"{_ALSO_WEEKDAY}(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th|(?= of))(?: of)? {_MONTH}{_YEAR}", _calendar_day),
    (rf"{_ALSO_WEEKDAY}{_MONTH} (?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?\b{_NOT_A_CLOCK}{_YEAR}", _calendar_day),
    (rf"{_ALSO_WEEKDAY}(?<![:.\d])(?<!at )(?P<day>\d\d?) {_MONTH}(?! i\b){_YEAR}", _calendar_day),
    (rf"{_ALSO_WEEKDAY}(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th),? (?:of )?(?P<which>this|the|next) month", _day_of_month),
    (
        rf"{_ALSO_WEEKDAY}(?:the|on|(?=\d\d|[4-9])) ?(?P<day>\d\d?)(?:st|nd|rd|th)\b(?P<which>)"
        r"(?! (?:1|of|available|free|time|slot|option|thing|thought|floor))",
        _day_of_month,
    ),
    (
        rf"(?:(?:this|next) week,? (?:on )?|next |this (?:coming )?)?{_WEEKDAY}(?: (?:of )?(?:this|next) week)?",
        _weekday,
    ),
    (r"(?:the )?day after tomorrow", lambda _, today: today + timedelta(days=2)),
    (r"tomorrow", lambda _, today: today + timedelta(days=1)),
    (r"in (?P<count>a|\d{1,3}) (?P<unit>day|week)s?", _from_today),
    (r"today|(?=tonight)|this(?= (?:morning|afternoon|evening))", lambda _, today: today),
]
_SOONEST = re.compile(
    r"as soon as|\basap\b|earliest|soonest|(?:1st|next) (?:available|free|opening|slot)|whenever"
    r"|\bany (?:day|morning|afternoon|evening)\b(?!,? (?:but|except|other than|apart)(?! (?:on |for )?~))"
)
# These leave the day open only beside a stretch of days. "Anything at four?" keeps the day that was chosen.
_ANY_TIME = re.compile(r"\b(?:any|some) ?(?:time|thing)\b")
_STRETCH = re.compile(
    r"\b(?:(?P<which>this|next|the(?= weekend| coming)) (?:coming )?(?P<unit>weekend|week|month)(?! after| before| of)"
    r"|week after next)\b"
)
# Beside other words, "Monday through Friday" may be an absence, and "from Monday to Friday" may be a move.
_DAYS_BETWEEN = re.compile(
    r"^(?:between @ and|@ through) @\.?$|\b(?:any|some) ?(?:day|time),? (?:from |between )?@ (?:and|to|through|until) @"
)
_BETWEEN = re.compile(
    r"\b(?:between|from) (\d\d?)(?::(\d\d))?(?: ?([ap])m)? (?:and|to) (\d\d?)(?::(\d\d))?(?: ?([ap])m)?\b"
)
_TIME = re.compile(
    r"\b(?P<lead>at |around |about |to |for |after |before |by )?"
    r"(?:(?P<offset>half|(?:a )?quarter|\d\d?) (?P<way>past|(?<=quarter )to|(?<=[05] )to) )?"
    r"(?<![\d:.])(?P<hour>\d\d?)(?:(?:[:. -]|, |(?=\d\d\b))(?P<minute>\d\d))?"
    r"(?P<unit> ?o'?clock)?(?: ?(?P<half>[ap])m)?\b"
    r"(?! (?:moment|second|minute|hour|day|week|month|year|people|more|appointment)s?\b)"
)


def read(text: str, now: datetime, *, expecting_time: bool = False) -> When:
    when = When()
    text = re.sub(r"\b([ap])\.? ?m\b\.?|(?<=\d)([ap])\.?m\b\.?", r"\1\2m", in_figures(text))
    text = (
        re.sub(r"\b(?:12 )?(?:noon|midday)\b", "12 pm", text).replace("good morning", "").replace("good afternoon", "")
    )
    text = re.sub(r"(?:after|post)[ -]lunch", "afternoon", text).replace("before lunch", "morning")
    text = re.sub(
        r"\b(1st|2nd|3rd|last|next|earliest|earlier|latest|later|soonest) 1 (?=in the|that|you)", r"\1 option ", text
    )
    if expecting_time:
        text = re.sub(r"\bfor (15|30|45)\b", r"4:\1", text)  # how STT tends to write "four thirty"
    text = _take_dates(re.sub(r'o["” ]clock', "o'clock", text), now.date(), when)
    text = as_before_or_after(text)
    when.either = bool(re.search(r"@\W*or (?:on |else )?@", text))
    when.span = _stretch(text, now.date()) if when.unclear and "@" not in text else None
    if len(when.dates) == 2 and when.dates[0] < when.dates[1] and _DAYS_BETWEEN.search(text):
        when.span, when.dates, when.unclear, when.flexible = (when.dates[0], when.dates[1]), [], True, True
    soonest = _SOONEST.search(text) and (when.span or not (when.dates or when.unclear or expecting_time))
    if soonest or (when.span and _ANY_TIME.search(text)):
        when.leave_day_open(now.date())
    parts = re.finditer(rf"\b({'|'.join(_PARTS)})s?\b", text)
    when.window = part_of_day([(_PARTS[match[1]], _cannot_come(match)) for match in parts])
    if between := _BETWEEN.search(text):
        start, end = (_clock(*between.groups()[at : at + 3]) for at in (0, 3))
        if start and end and start[0] < end[0]:
            when.window = (end[0], time(23, 59)) if _cannot_come(between) else (start[0], end[0])
        text = text.replace(between[0], "")
    afternoon = when.window and when.window != MORNING
    # A bare number is a time only if nothing else is: "one for two pm".
    for expected in (False, True) if expecting_time else (False,):
        for match in () if when.times else _TIME.finditer(text):
            _take_time(match, when, afternoon, expected=expected)
    return when


def _stretch(text: str, today: date) -> tuple[date, date] | None:
    match = _STRETCH.search(text)
    if (
        not match
        or _refused(match)
        or re.search(r"\b(?:after|before|end|late|later|middle|\d+\w\w) ", text[: match.start()])
    ):
        return None
    ahead = {"next": 1, None: 2}.get(match["which"], 0)
    if match["unit"] == "month":
        first = (today.replace(day=1) + timedelta(days=31 * ahead)).replace(day=1)
        return first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
    monday, sunday = week_of(today + timedelta(weeks=ahead))
    return (sunday - timedelta(days=1) if match["unit"] == "weekend" else monday), sunday


def _clock(hour: str, minute: str | None, half: str | None) -> tuple[time, ...]:
    return readings(int(hour), int(minute or 0), half == "p" if half else None)


def _refused(match: re.Match[str]) -> bool:
    before = _REFUSED.search(_before_its_list(match).removesuffix("the ").removesuffix("in "))
    anything_but = before and (not before[0].startswith("but") or re.search(r"\bany\w* (?:\w+ )?but", match.string))
    after = match.string[match.end() :]
    return bool(anything_but or _REFUSED_AFTER.match(after) or _REFUSED_AFTER.match(_LIST_AFTER.sub("", after)))


def _before_its_list(match: re.Match[str]) -> str:
    before = _LIST_BEFORE.sub("", match.string[: match.start()][-_LOOK_BACK_CHARS:])
    # Commas alone make no list: "not Tuesday, Wednesday" is a correction.
    return re.sub(rf"(?:{_LISTED}, ){{1,5}}$", "", before) if _LIST_AFTER.match(match.string[match.end() :]) else before


def _cannot_come(match: re.Match[str]) -> bool:
    """True for a time that is refused, and for the one in "I work mornings"."""
    return _refused(match) or bool(_BUSY_THEN.search(_before_its_list(match)))


def _take_dates(text: str, today: date, when: When) -> str:
    """Returns the text with @ for each date and ~ for each refused one, so that no figure is taken for a time."""
    found: list[tuple[int, date]] = []
    for pattern, resolve in _DATES:
        for match in list(re.finditer(rf"\b(?:{pattern})\b", text)):
            refused = _refused(match)
            text = text[: match.start()] + "@~"[refused] * len(match[0]) + text[match.end() :]
            try:
                day = resolve(match, today)
            except ValueError:
                when.unclear = when.unclear or not refused
                continue
            named = match.groupdict().get("weekday")
            if refused:
                when.rule_out(day, weekly=match[0].removesuffix("s") == named)
                continue
            when.unclear = when.unclear or bool(named and _WEEKDAYS.index(named) != day.weekday())
            found.append((match.start(), day))
            when.by_weekday |= {day} if match[0].removesuffix("s") == named else set()
            when.destinations |= {day} if re.search(r"\bto (?:the )?$", text[: match.start()]) else set()
    text = re.sub("@+", "@", text)
    # In "March 8, Monday", the week is no guess.
    when.by_weekday -= {day for day, count in Counter(day for _, day in found).items() if count > 1}
    stray_month = re.search(rf"\b(?!may\b){_MONTH}\b|\b(?:in|of) may\b|@,? \d\d?(?:st|nd|rd|th)\b", text)
    when.unclear = bool(when.unclear or stray_month or _SHIFTS.search(text))
    when.dates = [] if when.unclear else list(dict.fromkeys(day for _, day in sorted(found)))
    return text


def _take_time(match: re.Match[str], when: When, afternoon: bool | None, *, expected: bool) -> None:
    lead, after = (match["lead"] or "").strip(), match.string[match.end() :]
    marked = match["minute"] or match["half"] or match["unit"] or match["way"] or after.startswith(" in the ")
    # "Evening six" is a time, and "the evening one" is not.
    marked = marked or re.search(rf"(?:{'|'.join(_PARTS)}) (?!1$)\d+$", match.string[: match.end("hour")])
    pronoun = match["hour"] == "1" and re.search(
        r"(?:\d(?:st|nd|rd|th)|that|this|the|last|which|morning|afternoon|evening|@|\w+er|\w+est) $",
        match.string[: match.start()],
    )
    turned = {"before": "after", "after": "before"}.get(lead) if _cannot_come(match) else None
    lead = turned or lead  # "Not before three" means after three.
    if not (marked or lead not in ("", "for") or (expected and not pronoun)):
        return
    if _cannot_come(match) and not turned:
        when.refuses_a_time = True
        return
    afternoon = match["half"] == "p" if match["half"] else afternoon
    possible = readings(int(match["hour"]), int(match["minute"] or 0), afternoon)
    if match["way"]:
        minutes = {"half": 30, "quarter": 15, "a quarter": 15}.get(match["offset"]) or int(match["offset"])
        shift = timedelta(minutes=minutes if match["way"] == "past" else -minutes)
        possible = tuple((datetime.combine(date(2000, 1, 2), each) + shift).time() for each in possible)
    if possible and lead == "after":
        end = when.window[1] if when.window and when.window[1] > possible[0] else time(23, 59)
        when.window = (possible[0], end)
    elif possible and lead in ("before", "by"):
        start = when.window[0] if when.window and when.window[0] < possible[0] else time(0)
        when.window = (start, possible[0])
    elif possible:
        when.times.append(possible)
