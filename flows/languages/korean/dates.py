"""Spoken Korean dates and times: `korean_datetime` finds them, and anything short of one certain day is refused."""

import re
from datetime import datetime, time, timedelta

from korean_datetime import Ambiguity, Grain, Kind, parse_all

from flows.languages.when import AFTERNOON, EVENING, MORNING, When, part_of_day, readings

_REFUSED = re.compile(
    r"\s*(?:예약|거|것|건|걸)?[은는이가에엔도을만]*\s*"
    r"(?:말고|빼고|제외|피해서|만 아니면|아니[고라]|바[빠쁘]|힘들|어려|어렵|곤란|대신"
    # "안 돼요?" asks for it.
    r"|안\s*[되돼](?!\S*(?:\?|나요|까요|는지|려나))|너무 (?:일[러찍]|이[르른]|늦)"
    r"|(?:약속|일|일정|회의|수업|제사|출장|모임)[이가]? ?있(?!고|\S* (?:김|길))"
    r"|(?:그대로|그냥)?\s*(?:놔\s*)?[두둬]고?(?![시번]| [시번])|유지|취소하지|못(?!.*(?:취소|변경|바[꾸꿔]|옮[기겨])))"
    r"|[,.\s]*(?:아니|아 아니)[,\s]+(?=\S*(?:요일|[일시]))"
)
_MORE_OF_A_LIST = re.compile(
    r"^(?:(?:하고|이?랑|과|와|이?나|도)?\s*(?:오늘|내일|모레|.요일))+|^(?:하고|이?랑|과|도)\s*오[전후]"
)
_WEEKDAY_ALONE = re.compile(r"[월화수목금토일]요일\S*")
_AT_WORK = re.compile(r"[은는에엔]*\s*(?:일[해하을]|근무|출근|수업|회의|학교)(?!\S* ?(?:없|안 |끝|마치|전에|후))")
_DUE_SOMEWHERE = re.compile(r"\s*까지는? ?(?:출근|.* 가야)")
_DESTINATION = re.compile(r"\s*(?:오전|오후|아침|저녁)?으?로")
_LATER = re.compile(r"\s*(?:이후|넘어서?|지나|부터)")
_EARLIER = re.compile(r"\s*(?:이전|전에|전으로|까지)")
_PARTS = {"오전": MORNING, "아침": MORNING, "오후": AFTERNOON, "저녁": EVENING}
# The library gives one day for each of these, and it is not the one meant, or not for certain.
_NO_CERTAIN_DAY = re.compile(r"음력|째\s*주|[월달]\s*(?:초|말(?![일고씀]))|[상중하초]순")
_SOONEST = re.compile(
    r"(?:가장|제일|최대한|되도록|가능한\s*한?)\s*(?:빠른|빨리|이른)|빠른\s*(?:날|시일|대로)|아무\s*(?:때|날|요일|거)|언제든"
    r"|[빠이]를수록"
)


def read(text: str, now: datetime, *, expecting_time: bool = False) -> When:
    when = When()
    # The library misses a time with a verb ending, and a week that is named after its day.
    text = re.sub(
        r"(시|분|반)(?=였|이었|인가|일 [거걸]|이라|[예여유야]\b|이?[여유지제]\b|라예|입니[더꺼])", r"\1 ", text
    )
    text = re.sub(r"([월화수목금토일]요일)\S*[ ,]+((?:이번|다+음) ?주)(?!\S* ?[월화수목금토일]요일)", r"\2 \1", text)
    text = re.sub(r"점심 ?(?:먹고|지나[고서]|이?후)", "오후", re.sub(r"점심 ?(?:먹기 ?)?전", "오전", text)).replace(
        "같은 시간", ""
    )
    text = re.sub(r"(?<=[시분반])\s*(?:에서|부터|하고|와|랑)\s*(.{2,12}?)\s*사이", r" 이후 그리고 \1 이전", text)
    text = re.sub(r"(이번|다+음) ?주[는가]? ?(?:말고|아니고)", r"\1 주 빼고", text)  # The library would read 주말.
    when.either = bool(re.search(r"[일레늘](?:이?나|이든|\s*(?:또는|아니면))\s", text))
    if expecting_time:
        text = re.sub(r"^\s*(\d\d?)\s*(?:이?요)?[.\s]*$", r"\1시", text)
    for found in parse_all(text, now=now.replace(tzinfo=None)):
        after = text[found.span[1] :]
        if _is_refused(after):
            when.refuses_a_time |= "시" in found.text
            if found.kind is Kind.DATE:
                last = (found.end - timedelta(seconds=1)).date()
                when.rule_out(found.start.date(), last, weekly=bool(_WEEKDAY_ALONE.fullmatch(found.text)))
            continue
        if found.kind is not Kind.TIME:
            weekday = re.search("([월화수목금토일])요일", found.text)
            vague = found.is_range or found.grain not in (Grain.DAY, Grain.HOUR, Grain.MINUTE) or "주말" in found.text
            contradicts = weekday and "월화수목금토일".index(weekday[1]) != found.start.weekday()
            relative = found.kind is Kind.DATE and (_LATER.match(after) or _EARLIER.match(after))
            when.unclear = bool(when.unclear or vague or contradicts or relative)
            when.dates.append(day := found.start.date())
            when.by_weekday |= {day} if weekday and not re.search(r"주|\d ?일|[일월] .?요일", found.text) else set()
            when.destinations |= {day} if _DESTINATION.match(after) else set()
            if vague and not relative and found.end - found.start > timedelta(days=1):
                when.span = (day, (found.end - timedelta(seconds=1)).date())
        if found.kind is Kind.DATE or found.is_range:
            continue
        if not re.search(r"시|정오|\d:\d", found.text):
            is_free = not _cannot_come(after)
            when.window = next((window for word, window in _PARTS.items() if word in found.text and is_free), None)
            continue
        hour, minute = found.start.hour, found.start.minute
        either = {Ambiguity.MERIDIEM, Ambiguity.NOON_OR_MIDNIGHT} & set(found.ambiguities)
        possible = readings(hour % 12 or 12, minute, None) if either else (time(hour, minute),)
        if not (limit := (later := _LATER.match(after)) or _EARLIER.match(after)):
            when.times.append(possible)
        elif bool(later) != (_cannot_come(after[limit.end() :]) and not _DUE_SOMEWHERE.match(after)):
            when.window = (possible[0], time(23, 59))
        else:
            when.window = (when.window[0] if when.window else time(0), possible[0])
    when.unclear = when.unclear or bool(when.dates and _NO_CERTAIN_DAY.search(text))
    when.span = when.span if len(when.dates) == 1 and not _NO_CERTAIN_DAY.search(text) else None
    if when.unclear:
        when.dates.clear()
    if not when.dates and (when.span or not (when.unclear or expecting_time)) and _SOONEST.search(text):
        when.leave_day_open(now.date())
    if not when.times and not when.window:
        parts = re.finditer("|".join(_PARTS), text)
        when.window = part_of_day([(_PARTS[match[0]], _cannot_come(text[match.end() :])) for match in parts])
    return when


def _is_refused(after: str) -> bool:
    """`after` is the text that follows a day or a time. In "화요일하고 수요일 빼고", both are refused."""
    return bool(_REFUSED.match(after) or _REFUSED.match(_MORE_OF_A_LIST.sub("", after)))


def _cannot_come(after: str) -> bool:
    return _is_refused(after) or bool(_AT_WORK.match(_MORE_OF_A_LIST.sub("", after)))
