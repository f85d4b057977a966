"""One thing that the caller said, and the plain answers that can be read from it."""

from dataclasses import dataclass, replace
from datetime import datetime, time
from functools import cached_property

from flows.languages import Language
from flows.languages.when import When
from flows.recognition.answers import Verdict, has_finished, judge
from flows.recognition.matching import asks_for
from flows.recognition.names import name_in, patient_name_in
from flows.recognition.reading import read

_SHORT_WORDS = 6


@dataclass(frozen=True)
class Utterance:
    text: str
    language: Language
    now: datetime
    question: str = ""
    """What the caller was last asked."""
    answers_read_back: bool = False

    def when(self, *, expecting_time: bool = False) -> When:
        return self.language.read_when(self.text, self.now, expecting_time=expecting_time)

    def when_wanted(self, *, expecting_time: bool) -> When:
        """In "I'm away on Thursday, so Friday", the first day is only the reason."""
        whole = self.when(expecting_time=expecting_time)
        if not (reason := self.language.patterns.reason.match(self.text)):
            return self._from_there(whole)
        wanted = self.saying(self.text[reason.end() :]).when(expecting_time=expecting_time)
        clock = wanted if wanted.times or wanted.window else whole
        if wanted.flexible:
            return replace(self._around(reason[0], wanted), times=clock.times, window=clock.window)
        # After "I'm busy next week", a bare weekday could be in either week.
        is_certain = wanted.dates and not (whole.unclear and wanted.by_weekday)
        day = wanted if is_certain or (wanted.unclear and wanted.span) else whole
        return self._from_there(replace(day, times=clock.times, window=clock.window))

    def _from_there(self, when: When) -> When:
        """In "my carer comes at nine, so after that", the day or time is only where the caller counts from."""
        later = self.has("only_after")
        if not (later or self.has("only_before")):
            return when
        if len(when.times) != 1:
            return When(unclear=True) if when.dates or when.span else when
        start, end = (when.times[0][0], time(23, 59)) if later else (time(0), when.times[0][0])
        return replace(when, times=[], window=(start, end))

    def _around(self, reason: str, search: When) -> When:
        """Keeps a search away from the days of the reason, as in "I'm away next week, so any day after that"."""
        busy = self.saying(reason).when()
        if busy.unclear and not busy.span:
            return When(unclear=True)
        search.ruled_out |= busy.ruled_out
        for first, last in [busy.span] if busy.span else zip(busy.dates, busy.dates, strict=True):
            search.rule_out(first, last, weekly=first in busy.by_weekday and not self.has("after_that"))
            if self.has("after_that"):
                search.rule_out(self.now.date(), last)
        return search

    def has(self, name: str) -> bool:
        """Whether it holds something from the lexicon's list of that name."""
        return name in self.language.lexicon and read(self.text, self.language).has(name)

    def is_only(self, name: str) -> bool:
        """Whether it holds something from that list, and nothing else that matters."""
        return self.has(name) and read(self.text, self.language).is_only(name, "filler", "weak_yes", "refusal")

    def asks_for(self, phrases: tuple[str, ...], known_as: str = "") -> int:
        """Counts the phrases that it asks for, and the matches of the lexicon's list `known_as`."""
        said = read(self.text, self.language).without("own_detail")
        listed = len(said.affirmed(known_as)) if known_as in self.language.lexicon else 0
        return listed + asks_for(said.remaining_text, phrases)

    @cached_property
    def verdict(self) -> Verdict:
        return judge(self.text, self.language, self.question)

    @property
    def agrees(self) -> bool | None:
        """None unless it is plainly a yes or a no."""
        return True if self.verdict.consents else False if self.verdict.answer == "no" else None

    @property
    def tells_a_story(self) -> bool:
        return len(self.text.split()) > _SHORT_WORDS

    @property
    def has_finished(self) -> bool:
        return has_finished(self.text, self.language)

    @property
    def is_question(self) -> bool:
        return self.has("question") or "?" in read(self.text, self.language).line

    @property
    def wants_to_know(self) -> bool:
        return self.is_question or self.has("wants_to_know")

    @property
    def parts(self) -> list["Utterance"]:
        """The sentences and clauses that could each be a request of its own."""
        texts = self.language.patterns.part_break.split(self.text)
        return [self.saying(text.strip(" ,")) for text in texts if text.strip(" ,.")]

    def saying(self, text: str) -> "Utterance":
        return replace(self, text=text)

    @property
    def place(self) -> int | None:
        """The index of the option that "the second" or "the last" picks."""
        places = {"place.last": -1, "place.third": 2, "place.second": 1, "place.first": 0}
        return next((index for name, index in places.items() if self.has(name)), None)

    @property
    def patient_name(self) -> str | None:
        return patient_name_in(self.text, self.language)

    def name(self, *, asked: bool) -> str | None:
        return name_in(self.text, self.language, asked=asked)
