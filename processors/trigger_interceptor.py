"""Recognises what a caller's turn asks for, and tells the state machine.

Of words heard while the microphone is closed, only an urgent trigger, an objection or a language is passed on.
"""

import asyncio
import unicodedata
from dataclasses import replace

from pipecat.frames.frames import Frame

from flows.events import CallerSaid
from flows.machine.call import Call
from flows.recognition.meaning import overheard, turn_meaning
from flows.recognition.short_words import may_be_a_misheard_value
from processors.base import CallProcessor, Inbox
from processors.frames import TurnFrame
from processors.tape import Tape
from processors.turn_end import OPEN_SECS

_MAX_CHARS = 2_000


class TriggerInterceptor(CallProcessor):
    def __init__(self, inbox: Inbox, call: Call, tape: Tape | None = None) -> None:
        super().__init__(inbox)
        self._call, self._tape = call, tape

    async def take(self, frame: Frame) -> None:
        if not isinstance(frame, TurnFrame):
            await self.push_frame(frame)
            return
        if self._tape:
            self._tape.transcribed(frame)
        text = unicodedata.normalize("NFC", frame.text.strip()[:_MAX_CHARS])
        if not frame.utterance.urgent_only:
            self.post(self._said(text, frame))
        elif heard := overheard(text, self._call.state.flow, self._call.state.language):
            self.post(replace(heard, utterance=frame.utterance.number))

    def _said(self, text: str, frame: TurnFrame) -> CallerSaid:
        call, utterance, expected = self._call, frame.utterance, frame.utterance.expected
        lag_ms = round((asyncio.get_running_loop().time() - utterance.ended_at) * 1000)
        before = call.unanswered_words[-_MAX_CHARS:] if utterance.continues else ""
        meaning = turn_meaning(text, call.state.flow, call.state.language, call.question, before)
        # "Five" is often heard as "Bye", and a caller who is really leaving can hang up.
        odd_goodbye = bool(expected and meaning.leaving and may_be_a_misheard_value(text, expected))
        return CallerSaid(
            text,
            lag_ms,
            meaning,
            utterance=utterance.number,
            open_ms=max(0, round(OPEN_SECS * 1000) - lag_ms) if expected else 0,
            complete=utterance.complete,
            continues=bool(before),
            doubtful=frame.doubtful or odd_goodbye,
            recorded=frame.recorded,
        )
