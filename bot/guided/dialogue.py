"""One agent's side of the conversation: what an utterance or a tool's result means for the task at hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, cast

from pydantic import JsonValue

from bot.guided.choices import proposal_meant
from bot.guided.intent import Intent, recognise, request_chosen, requests_of
from bot.guided.parameters import Parameter, takes
from bot.guided.questions import Question, Request, next_move, which_request, yes_or_no
from bot.guided.reminder import attendance
from bot.guided.task import Task
from bot.guided.utterance import Utterance
from bot.tools.tool import Tool
from flows.file.messages import message as standard_line
from flows.file.translations import text_in
from flows.languages import Language, language_of
from flows.languages.language import GuidedLines
from flows.machine.model_context import ModelContext
from flows.machine.tools import CONFIRM, TIMED_OUT
from flows.machine.triggers import ESCALATE
from flows.session.data import Record, as_text, dig

MAX_MISSES = 2

Reaction = Question | Request | bool
"""The next move, or else whether the caller was understood."""


@dataclass
class Dialogue:
    context: ModelContext
    tools: Mapping[str, Tool]
    agenda: list[str]
    """Requests that the caller made beside another, and that have yet to be taken up. All agents share it."""
    task: Task | None = None
    suspended: Task | None = None
    """The task that the caller left to ask a question."""
    news: list[str] = field(default_factory=list)
    """What is to be said before the next question."""
    misses: int = 0
    served: bool = False
    """Something has been finished, so "no" means that the caller needs nothing else."""
    just_wrote: bool = False
    unplaced: Utterance | None = None
    """Words that did not say what the caller wants done. They are kept while the caller is asked."""

    @property
    def _language(self) -> Language:
        return language_of(self.context.language)

    @property
    def _lines(self) -> GuidedLines:
        return self._language.lines.guided

    @property
    def _awaits_attendance(self) -> bool:
        return "appointment" in self.context.data and CONFIRM in self.context.agent.tools and not self.served

    @property
    def _requests(self) -> dict[str, str]:
        if not self._awaits_attendance:
            return requests_of(self.context.agent, self._language)
        names = ("change_appointment", "cancel_appointment")
        return {name: self._lines.requests[name] for name in names if name in self.context.agent.tools}

    def utterance(self, text: str, question: str = "", *, read_back: bool = False) -> Utterance:
        return Utterance(text, self._language, self.context.now, question, read_back)

    def speak(self, context: ModelContext, tools: Mapping[str, Tool]) -> None:
        """Carries the tasks over into the language of `context`."""
        self.context, self.tools, self.news = context, tools, []
        for task in filter(None, (self.task, self.suspended)):
            task.tool, task.language, task.remarks = tools[task.tool.name], self._language, []
            if (choice := task.of_kind("choice")) and choice.name not in task.values:
                task.options.pop(choice.name, None)

    def hear_in_place_of_birth_date(self, said: Utterance) -> Question | Request | None:
        if not (said.has("never_mind") or said.has("goodbye")):
            return self.escalate("not_verified") if said.agrees is False else self.hear(said)
        self._finish(self._lines.left_as_it_is)
        return self.hear(said, just_handed_over=True) if said.has("goodbye") else None

    def take_news(self) -> str:
        remarks = self.task.remarks if self.task else []
        news, self.news = [*self.news, *remarks], []
        remarks.clear()
        return " ".join(dict.fromkeys(news))

    def next_move(self) -> Question | Request:
        if self.task:
            own = {name: tool for name, tool in self.tools.items() if name in self.context.agent.tools}
            return next_move(self.task, own, missed=self.misses > 0)
        if self.unplaced:
            return which_request([*self._requests.values()], self._language)
        if self._awaits_attendance:
            when = text_in(cast(Any, self.context.data["appointment"])["when"], self.context.language)
            return yes_or_no(self._language.lines.outreach.will_you_come.format(when), self._language)
        return Question(self._lines.anything_else if self.served else self._lines.how_can_i_help)

    def take_up_agenda(self) -> Request | None:
        """A question is answered at once. Another booking or cancellation waits until this task is over."""
        for text in list(self.agenda):
            intent = self._intent(said := self.utterance(text))
            if self.task and (not self.task.tool.writes or (intent and intent.tool and intent.tool.writes)):
                continue
            self.agenda.remove(text)
            if not intent or (said.is_question and not intent.explicit and not said.when()):
                self.news.append(self._lines.cannot_answer)
            elif isinstance(reaction := self._follow(intent, said), Request):
                return reaction
        return None

    def put_off(self, said: Utterance) -> None:
        """Keeps what the caller added to their yes, for when the write is over."""
        rest = said.saying(said.verdict.more) if said.verdict.consents else said
        self.agenda += [part.text for part in rest.parts if said.verdict.consents or self._intent(part)]

    def hear(self, said: Utterance, *, just_handed_over: bool = False, back: bool = False) -> Question | Request | None:
        """Returns None when `next_move` should follow. `back` is true for the first words after a wait."""
        misses, self.misses = self.misses, 0
        just_wrote, self.just_wrote = self.just_wrote, False
        if just_wrote and said.has("regret") and not ((wish := self._intent(said)) and wish.explicit):
            return Question(self._lines.already_done)
        if said.verdict.answer == "again" and not self._adds_something(said):
            return None
        if said.answers_read_back and said.verdict.consents:
            self.put_off(said)  # The yes came too early, so the question is asked again.
            return None
        if said.has("wants_time") and not (said.when(expecting_time=True) or said.is_question or self._intent(said)):
            self.misses = misses
            return Question(standard_line(self.context.flow, "take_your_time", self.context.language))
        said = said if just_handed_over else self._put_off_other_requests(said)
        intent = self._intent(said, may_hand_over=not just_handed_over)
        reaction = self._hear_in_task(self.task, said, intent) if self.task else self._hear_idle(said, intent)
        if reaction is False and said.has(f"language.{self._language.code}"):
            self.news.append(self._language.lines.language_changed)
            self.unplaced = None
            return None
        if reaction is not False or just_handed_over or back or (self.task and self.task.remarks):
            return None if isinstance(reaction, bool) else reaction
        self.misses = misses + 1
        if self.misses >= MAX_MISSES:
            return self.escalate("missed")
        if not (self.task and self.task.wishes.day_unclear):
            asked_us = self.task and said.is_question and not said.when()
            self.news.append(self._lines.cannot_answer if asked_us else self._lines.not_understood)
        return None

    def learn(self, request: Request, result: Record, *, told: bool) -> Request | None:
        """`told` is true if the caller has already heard the result of a write."""
        task, message = self.task, "" if told else as_text(result.get("message"))
        if not task:
            return None
        if "error" in result:
            again = next((each for each in task.parameters if each.name == result.get("ask_again")), None)
            if message and result != TIMED_OUT:  # That message is written for a model.
                self.news.append(message)
            if not again:
                return self.escalate("failed")
            task.forget(again)
            task.options.pop(again.name, None)
        elif request.name == task.tool.name:
            self.just_wrote = task.tool.writes
            details = "" if result.get("message") else self._read_out(result)
            self._finish(message or details or ("" if told else self._language.lines.writes.done))
        else:
            self._learn_options(task, request, result)
        return None

    def escalate(self, why: str) -> Request:
        self.task, self.suspended, self.unplaced, self.misses = None, None, None, 0
        self.agenda.clear()
        reason = self._lines.reasons[why]
        return Request("set_session_state", {"_action_trigger": ESCALATE, "_escalation_reason": reason})

    def _learn_options(self, task: Task, request: Request, result: Record) -> None:
        options, instead = _records(result.get("options")), result.get("instead")
        proposal = instead if isinstance(instead, dict) else {}
        next_free = date.fromisoformat(str(proposal["date"])) if "date" in proposal else None
        sourced = next(each for each in task.parameters if each.source == request.name)
        if sourced.kind == "time" and not task.wishes.suit(options) and task.try_next_day(next_free):
            return
        if options:
            task.options[sourced.name], task.offered = options, []
            self.news += filter(None, [as_text(result.get("note"))])
        elif request.arguments:
            self.news += [self._lines.none_then] * (task.wishes.days_tried > 1) + [as_text(result.get("message"))]
            task.values.pop("date", None)
            task.proposals = _records(result.get("alternatives")) or [proposal] * bool(proposal)
            task.wishes.week = next_free or task.wishes.week
        else:
            self._finish(as_text(result.get("message")))

    def _intent(self, said: Utterance, *, may_hand_over: bool = True) -> Intent | None:
        return recognise(said, self.context.flow, self.context.agent, self.tools, may_hand_over=may_hand_over)

    def _adds_something(self, said: Utterance) -> bool:
        """True for "say the address again", and for "my father can't hear well, so he needs an appointment"."""
        intent = self._intent(said)
        tells_a_story = not self.task and said.tells_a_story
        return bool(intent and intent.tool and (tells_a_story or (intent.explicit and not intent.tool.writes)))

    def _put_off_other_requests(self, said: Utterance) -> Utterance:
        """Moves to the agenda each part that plainly asks for another tool, and returns the rest."""
        if len(parts := said.parts) < 2 or (self.task and self.task.takes_any_words):
            return said
        intents = [self._intent(part) for part in parts]
        wanted = [intent.tool if intent and intent.explicit else None for intent in intents]
        likely = (intent.tool for intent in intents if intent and intent.tool and intent.tool.writes)
        main = self.task.tool if self.task else next((each for each in wanted if each and each.writes), None)
        main = main or next(likely, None) or next(filter(None, wanted), None)
        # During a task, asking for another write replaces the task, as in "No. Move it instead."
        aside = [bool(each and each is not main and not (self.task and each.writes)) for each in wanted]
        rest = " ".join(part.text for part, other in zip(parts, aside, strict=True) if not other)
        if not any(aside) or not (self._intent(said.saying(rest)) or (self.task and self._answers(said.saying(rest)))):
            return said
        self.agenda += [part.text for part, other in zip(parts, aside, strict=True) if other]
        return said.saying(rest)

    def _answers(self, said: Utterance) -> bool:
        asking = self.task.asking if self.task else None
        return bool(said.when(expecting_time=True) or (asking and asking.read(said, asked=True)) or said.agrees)

    def _hear_idle(self, said: Utterance, intent: Intent | None) -> Request | bool:
        if self._awaits_attendance and (reaction := self._hear_attendance(said, intent)) is not None:
            return reaction
        if said.has_finished and (self.served or said.has("goodbye") or said.has("nothing_more")):
            return Request("end_session")
        requests, earlier, self.unplaced = self._requests, self.unplaced, None
        if earlier and (name := request_chosen(said, requests)):
            self._follow(Intent(self.tools[name], explicit=True), earlier)
            assert self.task
            self.task.absorb(said)
            return True
        # A new booking for someone who meant to move or cancel one would leave them with two.
        guessed = not intent or (not intent.explicit and intent.tool is self.tools.get("book_appointment"))
        if requests and guessed and not earlier and self._may_have_one(said, intent):
            self.unplaced = said
            return True
        if intent:
            self.news += [self._lines.new_appointment] * (guessed and bool(self.context.flow.roster.practitioners))
            return self._follow(intent, said)
        self.unplaced = earlier or (
            said if requests and self.context.flow.roster.practitioners and not self.served else None
        )
        if self.served and (said.agrees or said.has("has_more")):
            self.served = False
            return True
        return False

    def _hear_attendance(self, said: Utterance, intent: Intent | None) -> Request | bool | None:
        """Returns None for words that are heard as they would be in any call."""
        appointment = self.context.data["appointment"]
        assert isinstance(appointment, dict)
        if said.has("asks_when"):
            return True
        answer = attendance(said, appointment)
        if answer == "comes" and not self.unplaced and not said.is_question:
            return self._follow(Intent(self.tools[CONFIRM]), said)
        # "Cancel it, and book me in on Monday" is a move.
        rebooks = answer == "change" and intent and intent.tool and intent.tool.writes
        if (intent and intent.explicit and not rebooks) or (self.unplaced and request_chosen(said, self._requests)):
            return None
        if (name := f"{answer}_appointment") in self._requests:
            self.unplaced = None
            return self._follow(Intent(self.tools[name]), said if answer == "change" else said.saying(""))
        if answer and answer != "comes" and not self.unplaced:
            self.unplaced = said.saying("")
            return bool(self._requests) or self.escalate("missed")
        return None if said.has("goodbye") else False

    def _may_have_one(self, said: Utterance, intent: Intent | None) -> bool:
        """True if the words may be about an appointment that is already booked."""
        if said.has("has_appointment"):
            return not said.has("places_appointment")
        # In a long story, a day or a complaint says little about what is to be done.
        is_vague = said.tells_a_story and not said.has("wants_visit")
        return bool(intent and is_vague and self.context.flow.roster.practitioners)

    def _hear_in_task(self, task: Task, said: Utterance, intent: Intent | None) -> Reaction:
        if intent and not task.takes_any_words and self._leaves(task, said, intent):
            return (self._only_mentions(task, said, intent) and task.absorb(said)) or self._follow(intent, said)
        proposals, task.proposals, whom = task.proposals, [], task.whom
        learned = not said.is_only("never_mind") and task.absorb(said)
        doctor = None if task.whom == whom else task.whom.practitioner
        if meant := proposal_meant(proposals, said, as_text(task.values.get("date")), doctor):
            task.accept(meant)
        if learned or meant:
            return True
        if said.has("never_mind"):
            return self._finish(self._lines.left_as_it_is)
        if proposals and (said.agrees is False or said.verdict.answer == "correction" or said.has("the_other")):
            task.proposals = proposals[1:]
            return True
        task.proposals = proposals
        if len(task.offered) == 1 and task.asking and task.asking.source and said.agrees:
            task.values[task.asking.name] = task.offered[0]["value"]
            return True
        if said.has_finished and said.has("goodbye"):
            return Request("end_session")
        if said.answers_read_back and said.verdict.answer in ("no", "correction") and not task.remarks:
            return self._rejected(task, said)
        if task.asking and task.asking.kind == "time" and said.has("asks_what_is_free"):
            return True
        if not said.is_question and self._reopen(task, said):
            return True
        if intent and intent.handoff:
            return self._follow(intent, said)
        return bool(intent and intent.tool is task.tool and not task.asking and not said.answers_read_back)

    def _leaves(self, task: Task, said: Utterance, intent: Intent) -> bool:
        if not intent.explicit or not intent.tool or intent.tool is task.tool:
            return False
        if not intent.tool.writes and task.asking and not said.is_question and said.when().times:
            return False  # "Nine, as soon as you open" is an answer.
        # While a day is being settled, "change it to Friday" is about this task, and not another appointment.
        both_book = intent.tool.writes and takes(intent.tool, "date") and takes(task.tool, "date")
        return not (both_book and task.values and (said.when(expecting_time=True) or self._named(task, said)))

    def _only_mentions(self, task: Task, said: Utterance, intent: Intent) -> bool:
        """True for "the referral letter says cardiology", which may be an answer and asks for no fact."""
        is_fact = intent.tool is self.tools.get("business_facts")
        return bool(is_fact and not said.wants_to_know and task.asking and task.asking.kind != "name")

    def _rejected(self, task: Task, said: Utterance) -> Reaction:
        changeable = [each for each in task.parameters if task.has_value(each) and each.kind != "choice"]
        if not changeable:
            choice = task.of_kind("choice")
            if choice and said.verdict.answer == "correction" and len(task.options.get(choice.name, ())) > 1:
                task.forget(choice)
                return True
            return self._finish(self._lines.left_as_it_is)
        if self._reopen(task, said):
            return True
        if len(changeable) == 1:
            task.forget(changeable[0])
            return True
        names = [self._lines.called.get(each.kind, each.title) for each in changeable]
        return Question(self._lines.what_to_change.format(self._language.forms.join(names, either=True)))

    def _named(self, task: Task, said: Utterance) -> list[Parameter]:
        given = (each for each in task.parameters if task.has_value(each))
        return [each for each in given if said.has(f"called.{each.kind}") or said.asks_for((each.title,))]

    def _reopen(self, task: Task, said: Utterance) -> bool:
        """Takes "another day" and "the name is wrong"."""
        for parameter in (named := self._named(task, said)):
            task.forget(parameter)
        return bool(named)

    def _follow(self, intent: Intent, said: Utterance) -> Request | bool:
        if intent.handoff or not intent.tool:
            return Request("handoff", {"agent": intent.handoff, "user_request": said.text})
        if intent.tool.writes and said.answers_read_back:
            self.news.append(self._lines.left_as_it_is)
        self.suspended = None if intent.tool.writes else self.suspended or self.task
        self.task = task = Task(intent.tool, self._language, said.now)
        name, known = task.of_kind("name"), as_text(dig(self.context.data, ["recipient_data", "name"]))
        if name and known:
            task.values[name.name] = known
        task.absorb(said)
        return True

    def _finish(self, message: str) -> bool:
        self.task, self.suspended, self.served = self.suspended, None, True
        self.news += [message] if message else []
        return True

    def _read_out(self, result: Record) -> str:
        fields = [f"{name.replace('_', ' ')}: {as_text(value)}." for name, value in result.items() if as_text(value)]
        return " ".join(fields[:5])


def _records(listed: JsonValue) -> list[Record]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
