"""One tool call that is being filled in."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta

from bot.guided import choices
from bot.guided.choices import Option
from bot.guided.doctors import Whom, mention_in, speaks_of_doctors, visit_type_in, whom_after
from bot.guided.parameters import Kind, Parameter
from bot.guided.patient import Patient
from bot.guided.utterance import Utterance
from bot.guided.wishes import Wishes
from bot.tools.tool import Tool
from flows.languages import Language
from flows.languages.when import When
from flows.roster import Roster
from flows.session.data import Record, as_text


@dataclass
class Task:
    tool: Tool
    language: Language
    now: datetime
    values: Record = field(default_factory=dict)
    options: dict[str, list[Option]] = field(default_factory=dict)
    """The possible values of each parameter, from its source tool."""
    offered: list[Option] = field(default_factory=list)
    """The options that were last read out."""
    wishes: Wishes = field(default_factory=Wishes)
    unmatched: list[When] = field(default_factory=list)
    """Days and times that were said before an appointment was picked: "move my Tuesday appointment to Friday"."""
    remarks: list[str] = field(default_factory=list)
    """What the caller has yet to be told about words that could not be used."""
    asking: Parameter | None = None
    proposals: list[Option] = field(default_factory=list)
    """Other days, each perhaps with a practitioner. The first is the one that the caller is asked about."""
    whom: Whom = field(default_factory=Whom)
    patient: Patient = field(default_factory=Patient)
    about: list[Utterance] = field(default_factory=list)
    """What was said before an appointment was picked, which may name its patient or its doctor."""

    @property
    def roster(self) -> Roster | None:
        return self.tool.guide.roster

    @property
    def parameters(self) -> list[Parameter]:
        return Parameter.all_of(self.tool)

    @property
    def missing(self) -> Parameter | None:
        return next((each for each in self.parameters if each.required and not self.has_value(each)), None)

    def has_value(self, parameter: Parameter) -> bool:
        return self.whom.settled if parameter.kind == "practitioner" else parameter.name in self.values

    def arguments_for(self, tool: Tool) -> Record:
        """For the task's own tool, or for the source of one of its parameters."""
        clock, known = self.of_kind("time"), self.values | self.whom.arguments
        if (
            tool is self.tool
            and clock
            and clock.name in self.values
            and (whose := self.option_of(clock).get("practitioner"))
        ):
            known["practitioner"] = whose
        return {name: value for name, value in known.items() if name in tool.parameters["properties"]}

    @property
    def takes_any_words(self) -> bool:
        return self.asking is not None and self.asking.kind == "text"

    @property
    def picks_only(self) -> bool:
        """True for a tool such as a cancellation, which needs nothing but a choice."""
        return all(each.kind == "choice" for each in self.parameters)

    def of_kind(self, kind: Kind) -> Parameter | None:
        """Returns the one being asked for, else the first with no value, else the first."""
        found = [each for each in self.parameters if each.kind == kind]
        return min(found, key=lambda each: (each != self.asking, each.name in self.values), default=None)

    def absorb(self, said: Utterance) -> bool:
        """Takes every answer in the utterance. Returns whether there was anything new in it."""
        self.now, asking = said.now, self.asking
        if asking and asking.source and (option := self._picked_by_place(said)):
            self._choose(asking, option)
            return True
        when, day = self._when_in(said), self.of_kind("date")
        if (
            day
            and day.name in self.values
            and when.flexible
            and when.window
            and not said.has("called.date")
            and not when.unclear
        ):
            when = When(window=when.window)  # "The earliest in the afternoon" keeps the day that was chosen.
        if asking and asking.kind == "name" and (name := said.name(asked=True)):
            when = said.saying(said.text.replace(name, "")).when()  # April and May are names too.
        learned = self._take_choice(said, when) if self.of_kind("choice") else self._take_when(when)
        learned = self._take_doctor(said) | self._take_visit_type(said) | learned
        for parameter in self.parameters:
            asked = parameter == asking and not (learned and parameter.kind != "text")
            value, before = parameter.read(said, asked=asked), self.values.get(parameter.name)
            if parameter.kind == "name" and self.roster:
                value = self.patient.name_after(said, as_text(before) or None, as_text(value) or None, asked=asked)
                learned |= value is None and self.values.pop(parameter.name, None) is not None
            if value is not None and value != before:
                self.values[parameter.name], learned = value, True
        self._remark_on_the_rest(said, when)
        return learned

    def _when_in(self, said: Utterance) -> When:
        if not (self._is_asking("date") or self._is_asking("time")):
            return said.when()
        when = said.when_wanted(expecting_time=self._is_asking("time"))
        indifferent = (said.has("any_day") and not said.is_question) or said.has("asks_what_is_free")
        if indifferent and self._is_asking("date") and not (when or said.has("day_word")):
            when.leave_day_open(self.now.date())
        return when

    def accept(self, proposal: Option) -> None:
        self.whom = Whom(proposal["practitioner"]) if "practitioner" in proposal else self.whom
        self.values["date"] = proposal["date"]

    def _is_asking(self, kind: Kind) -> bool:
        return self.asking is not None and self.asking.kind == kind

    def _take_doctor(self, said: Utterance) -> bool:
        choice, asked = self.of_kind("choice"), self._is_asking("practitioner")
        if not (self.roster and self.of_kind("practitioner")) or (self._is_asking("name") and said.name(asked=True)):
            return False
        if choice and choice.name not in self.values:
            return False  # Until an appointment is picked, a doctor's name helps to pick it.
        mention = mention_in(said := self._by_its_label(said), self.roster, asked=asked)
        self.remarks += [self.language.lines.guided.no_such_doctor] * bool(mention.unknown)
        whom = whom_after(said, mention, self.roster, self.whom, asked=asked)
        changed, self.whom = whom != self.whom, whom
        if changed:
            self._look_again()
        return changed

    def _take_visit_type(self, said: Utterance) -> bool:
        if not (self.roster and (parameter := self.of_kind("visit_type"))) or self._is_asking("name"):
            return False
        value = visit_type_in(self._by_its_label(said), self.roster, asked=self._is_asking("visit_type"))
        if changed := bool(value and value != self.values.get(parameter.name)):
            self.values[parameter.name] = value
            self._look_again()
        return changed

    def _by_its_label(self, said: Utterance) -> Utterance:
        """Takes "the second one" for the name that was read out in that place."""
        by_place = said.place is not None and said.has("by_place") and said.place < len(self.offered)
        asked = self._is_asking("practitioner") or self._is_asking("visit_type")
        return said.saying(self.offered[said.place or 0]["label"]) if asked and by_place and self.offered else said

    def _look_again(self) -> None:
        """Another doctor, or a visit of another length, has other free times."""
        if day := self.of_kind("date"):
            self.set_day(date.fromisoformat(str(self.values[day.name])) if day.name in self.values else None)

    def _remark_on_the_rest(self, said: Utterance, when: When) -> None:
        """Notes a doctor, a need, a day or a time that this tool has no place for."""
        if not self.tool.writes or self.takes_any_words or self.picks_only:
            return
        forms, patterns = self.language.forms, self.language.patterns
        enums = [each for each in self.parameters if each.kind == "enum"]
        wished = (match[0].strip() for match in patterns.wish.finditer(said.text))
        unused = [text for text in wished if not any(each.read(said.saying(text), asked=False) for each in enums)]
        if self.roster and self.of_kind("practitioner"):
            unused = [text for text in unused if not speaks_of_doctors(said.saying(text), self.roster)]
            unused = [text for text in unused if not (self.whom.practitioner and patterns.title.search(text))]
            if lacking := [text for text in unused if patterns.department.search(text)]:
                self.remarks.append(self.language.lines.guided.no_such_doctor)
                unused = [text for text in unused if text not in lacking]
        unused += [] if self.of_kind("date") else [forms.day(day) for day in when.dates[:1]]
        if not any(each.kind in ("time", "number", "code") for each in self.parameters):
            unused += [forms.clock(readings[0]) for readings in when.times[:1]]
        self.remarks += [self.language.lines.guided.cannot_note.format(", ".join(unused))] if unused else []

    def _picked_by_place(self, said: Utterance) -> Option | None:
        """Takes "the second one", which "January second" is not."""
        when = said.when(expecting_time=True)
        dated = (when.dates or when.span) and not (said.has("option") or said.has("place_alone"))
        if said.place is None or said.when().times or dated or when.refuses_a_time:
            return None
        if self.asking and self.asking.kind == "time" and when.window:
            self.wishes.window = when.window
            self.offered = self.wishes.to_offer(self.options.get(self.asking.name, []), None)
        return self.offered[said.place] if self.offered and said.place < len(self.offered) else None

    def option_of(self, parameter: Parameter) -> Option:
        chosen = (each for each in self.options.get(parameter.name, ()) if each["value"] == self.values[parameter.name])
        return next(chosen, {})

    def _take_choice(self, said: Utterance, when: When) -> bool:
        choice = self.of_kind("choice")
        assert choice
        if choice.name in self.values and not self._means_another(choice, said, when):
            chosen = self.option_of(choice)
            if moved := choices.shifted(chosen, said):
                when = When([moved], when.times, when.window)
            if "date" in chosen and not when.dates and said.has("same.date"):
                when.dates.append(date.fromisoformat(chosen["date"]))
            if "time" in chosen and not when.times and said.has("same.time"):
                when.times.append((time.fromisoformat(chosen["time"]),))
            return self._take_when(when)
        options = self.options.get(choice.name, [])
        self.about.append(said)
        if not when and len(self._of_people(options, said)) == len(options):
            return False
        self.values.pop(choice.name, None)
        self.unmatched.append(when)
        return True

    def _means_another(self, choice: Parameter, said: Utterance, when: When) -> bool:
        """True for "no, the Thursday one"."""
        options, chosen = self.options.get(choice.name, []), self.option_of(choice)
        if self.picks_only and chosen not in self._of_people(options, said):
            return True
        on_day = choices.on_day(options, when)[0]
        fitting = choices.at_time(on_day or options, when) if when.times or when.window else on_day
        if self.picks_only:
            return bool(when) and (chosen not in fitting or bool(when.dates and not on_day))
        return said.has("option") and bool(on_day) and chosen not in on_day

    def _of_people(self, options: list[Option], said: Utterance) -> list[Option]:
        roster = self.roster
        if not (roster and options):
            return options
        mention = mention_in(said, roster, asked=False)
        doctors = mention.named or roster.in_department(mention.department or mention.likely_department)
        return choices.of_people(options, said, doctors)

    def match_choice(self, choice: Parameter) -> None:
        """Picks the option whose day or time was said, and leaves in `offered` those that the caller may mean."""
        options, when = self.options[choice.name], self.unmatched.pop() if self.unmatched else When()
        picks_only = self.picks_only
        for said in self.about:
            options = self._of_people(options, said)
        fitting, day = choices.on_day(options, when)
        rest = replace(when, dates=[each for each in when.dates if each != day])
        rest = replace(rest, span=None, unclear=False) if fitting and not day else rest
        by_time = choices.at_time(fitting or options, when)
        if (
            by_time
            and (picks_only or len(fitting or options) > 1 or len(when.times) > 1)
            and (fitting or not rest.dates)
        ):
            fitting, rest = by_time, replace(rest, times=when.times[1:], window=None)
        if picks_only and rest and (not fitting or rest.times):
            self.remarks.append(self.language.lines.guided.no_such_choice)
        elif picks_only and rest.dates and len(fitting) == 1:
            self.remarks.append(self.language.lines.guided.one_at_a_time)
        if not picks_only and rest:
            same_day = len(fitting) == 1 and day and not (rest.dates or rest.unclear)
            self.unmatched.append(replace(rest, dates=[date.fromisoformat(fitting[0]["date"])]) if same_day else rest)
        self.offered = (fitting or options)[:9]
        if len(self.offered) == 1:
            self._choose(choice, self.offered[0])

    def _choose(self, parameter: Parameter, option: Option) -> None:
        self.values[parameter.name] = option["value"]
        if parameter.kind == "choice" and self.roster:
            about, self.about = self.about, []
            self.whom = Whom(name) if (name := option.get("practitioner")) in self.roster.practitioners else Whom()
            for said in about:
                self._take_doctor(said)  # "Move it to Dr Lee" names a doctor who is not the appointment's.
            shifts = [day for said in about if (day := choices.shifted(option, said))]
            self.unmatched += [When([day]) for day in shifts[:1]]
            if self.roster.practitioners and not (self.picks_only or self.unmatched or len(self.offered) > 1):
                self.remarks.append(self.language.lines.guided.moving.format(option["label"]))
        while self.unmatched:
            self._take_when(self.unmatched.pop(0))

    def _take_when(self, when: When) -> bool:
        day, clock = self.of_kind("date"), self.of_kind("time")
        new_day = bool(day and self._take_day(day, when))
        return bool(clock and self._take_time(clock, when)) or new_day

    def _take_day(self, parameter: Parameter, when: When) -> bool:
        day = self.wishes.day_in(when, self.now.date())
        if day and self.values.get(parameter.name) != day.isoformat():
            self.set_day(day)
            return True
        if self.wishes.day_unclear:
            # The old day must not stand when the caller has asked for another that could not be made out.
            had_one = parameter.name in self.values
            self.set_day(None)
            return had_one or bool(when.span)
        return False

    def set_day(self, day: date | None) -> None:
        """Keeps the time as a wish, since it may not be free on the new day."""
        parameter, clock = self.of_kind("date"), self.of_kind("time")
        assert parameter
        if clock and clock.source and (earlier := self.values.get(clock.name)):
            self.wishes.times = (time.fromisoformat(str(earlier)),)
        self.forget(parameter)
        self.values |= {parameter.name: day.isoformat()} if day else {}

    def _take_time(self, clock: Parameter, when: When) -> bool:
        chosen = time.fromisoformat(str(self.values[clock.name])) if clock.name in self.values else None
        offered = self.offered if self._is_asking("time") and not chosen else []
        if offered and not (when.times or when.dates) and when.window and when.window == self.wishes.window:
            # Someone who says "mornings" again will take any of the morning times that they have just heard.
            self.values[clock.name] = offered[0]["value"]
            return True
        if when.times and (len(when.times) > 1 or chosen not in when.times[0]):
            self.wishes.times = tuple(each for readings in when.times for each in readings if each != chosen)
        elif not when.times and when.window and not (chosen and when.window[0] <= chosen <= when.window[1]):
            self.wishes.times, self.wishes.window = (), when.window
        else:
            return False
        self.values.pop(clock.name, None)
        return True

    def forget(self, parameter: Parameter) -> None:
        self.values.pop(parameter.name, None)
        clock = self.of_kind("time")
        self.whom = Whom() if parameter.kind == "practitioner" else self.whom
        if parameter.kind in ("date", "practitioner", "visit_type") and clock and clock.source:
            self.values.pop(clock.name, None)
            self.options.pop(clock.name, None)

    def try_next_day(self, next_free: date | None) -> bool:
        """Moves on to the next day that the caller would take. Returns False if there is none."""
        day = self.of_kind("date")
        if not day or day.name not in self.values:
            return False
        following = self.wishes.next_day(date.fromisoformat(str(self.values[day.name])), next_free)
        if following:
            self.set_day(following)
        return bool(following)

    def settle_time(self, clock: Parameter) -> time | None:
        """Takes the wished time if it is possible. Returns it if it is not."""
        wished, self.wishes.times = self.wishes.best_times(), ()
        if clock.name in self.options:
            free = [each["value"] for each in self.options[clock.name]]
            possible = [each for each in wished if f"{each:%H:%M}" in free]
        else:
            possible = wished[:1] if wished and self._is_still_to_come(wished[0]) else []
        if possible:
            self.values[clock.name] = f"{possible[0]:%H:%M}"
        return wished[0] if wished and not possible else None

    def _is_still_to_come(self, moment: time) -> bool:
        """If the caller asked for the earliest day, a time that has passed today is taken to mean tomorrow."""
        day, today = self.of_kind("date"), self.now.date()
        passed = day and self.values.get(day.name) == today.isoformat() and moment <= self.now.time()
        return not passed or self.try_next_day(today + timedelta(days=1))
