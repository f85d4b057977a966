"""Tracks what one Gemini Live connection has been told, and runs each exchange with it."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from bot.providers.llm import history
from bot.providers.llm.history import Said
from bot.providers.llm.live.connection import LiveConnection, Output
from bot.providers.llm.live.speech import SpokenReply
from bot.providers.vendors.gemini_messages import FunctionCall
from flows.events import ModelDone, ToolAsked
from flows.recognition.phrases import bare
from flows.session.data import Record
from flows.session.transcript import BotLine, CallerTurn, Entry, ToolUse, WithheldLine
from processors import sentences
from processors.model import Piece

_LATE_SECS = 2


class LiveSession:
    def __init__(self, connection: LiveConnection, *, native: bool) -> None:
        self.connection = connection
        self._native = native
        self._told: int | None = None
        """The number of transcript entries that the connection knows. It is None until the history is first sent."""
        self._replies: dict[int, str] = {}
        """What Live said in each of its turns since the caller last spoke."""
        self._own_turns: set[int] = set()
        self._open_calls: list[FunctionCall] = []
        self._generating = False
        self._turn_open = False
        """True while a finished reply's `turn_over` has yet to arrive."""

    def in_step(self, entries: Sequence[Entry]) -> bool:
        """Whether the connection can be brought up to date with `entries`. If not, it must be replaced."""
        for output in self.connection.received():
            self._generating = self._generating or bool(output.audio or output.calls)
            self._turn_open = self._turn_open and not output.turn_over
        if self.connection.spent or self._generating:
            return False
        if self._told is None:
            return True
        news = entries[self._told :]
        if any(isinstance(entry, WithheldLine) for entry in news):
            return False  # Live would remember having said it.
        answered = [entry.name for entry in news if isinstance(entry, ToolUse)]
        caller_spoke = any(isinstance(entry, CallerTurn) for entry in news)
        return answered == [call.name for call in self._open_calls] and caller_spoke != bool(answered)

    async def exchange(self, turn: int, entries: Sequence[Entry]) -> AsyncGenerator[Piece, None]:
        self._generating = True
        await self._tell(entries)
        output = await self._first_output()
        self._own_turns.add(turn)
        speech = SpokenReply(native=self._native)
        try:
            async with aclosing(self._reply(turn, speech, output)) as pieces:
                async for piece in pieces:
                    yield piece
        finally:
            self._replies[turn] = speech.text

    async def _reply(self, turn: int, speech: SpokenReply, output: Output) -> AsyncGenerator[Piece, None]:
        written = ""
        while True:
            written += output.written
            for sentence in speech.add(output.transcript, output.audio):
                yield sentence
            if output.interrupted:
                raise ConnectionAbortedError("the server dropped its reply")
            if output.calls or output.generated or output.turn_over:
                break
            output = await self.connection.receive()
        self._open_calls, self._turn_open = list(output.calls), not (output.turn_over or output.calls)

        deadline = asyncio.get_running_loop().time() + _LATE_SECS
        while speech.transcript_lags and not output.turn_over and (late := await self._late_output(deadline)):
            output = late
            for sentence in speech.add(late.transcript, late.audio):
                yield sentence
        self._generating = False
        for sentence in speech.add("" if speech.text else written) + speech.finish():
            yield sentence
        for call in self._open_calls:
            yield ToolAsked(turn, call.name, call.args or {}, call.id or "")
        yield ModelDone(turn)

        # A late transcript is spoken only by the TTS. With Live's own audio, the caller has heard these words.
        while self._turn_open and not self._native and (late := await self._late_output(deadline)):
            self._generating = self._generating or bool(late.audio or late.calls)
            for sentence in speech.add(late.transcript):
                yield sentence
        for sentence in speech.finish():
            yield sentence

    async def _first_output(self) -> Output:
        """Waits for the reply to begin, and returns a bare `turn_over` if Live ends its turn without a word.

        Sending a new turn makes Live end the previous one, so that turn's remaining output is skipped.
        """
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(None) as nothing_more:
                while True:
                    output = await self.connection.receive()
                    words = (output.transcript or output.written) and not self._turn_open
                    if output.audio or output.calls or output.generated or words:
                        return output
                    if output.turn_over and not self._turn_open:
                        # Some models also send `turn_over` after a function call, so a reply may still follow.
                        nothing_more.reschedule(loop.time() + _LATE_SECS)
                    self._turn_open = self._turn_open and not output.turn_over
        except TimeoutError:
            if not nothing_more.expired():
                raise
            return Output(turn_over=True)

    async def _late_output(self, deadline: float) -> Output | None:
        try:
            async with asyncio.timeout_at(deadline):
                output = await self.connection.receive()
        except Exception:  # The reply is already complete, and a closed connection has marked itself as spent.
            return None
        self._turn_open = self._turn_open and not output.turn_over
        self._open_calls += output.calls if self._generating else ()
        return output

    async def _tell(self, entries: Sequence[Entry]) -> None:
        told, self._told = self._told, len(entries)
        if told is None:
            await self.connection.send_turns([each for each in history.retell(entries) if isinstance(each, Said)])
            return
        news = [each for each in history.without_false_starts(entries[told:]) if not self._is_own(each)]
        if self._open_calls:
            results: list[Record] = [dict(each.result or {}) for each in news if isinstance(each, ToolUse)]
            if lines := " ".join(each.heard_text for each in news if isinstance(each, BotLine)):
                results[-1]["meanwhile_the_caller_heard"] = lines
            await self.connection.send_results(list(zip(self._open_calls, results, strict=True)))
            return
        turns = self._what_was_missed(entries)
        for each in news:
            if isinstance(each, CallerTurn):
                turns.append(history.caller_said(each))
            elif isinstance(each, BotLine) and each.heard_text:
                turns.append(Said("assistant", each.heard_text))
        self._replies = {}
        await self.connection.send_turns([each for each in history.joined(turns) if isinstance(each, Said)])

    def _is_own(self, entry: Entry) -> bool:
        return isinstance(entry, BotLine) and entry.turn in self._own_turns

    def _what_was_missed(self, entries: Sequence[Entry]) -> list[Said]:
        """Returns a notice of how much the caller heard, since Live cannot forget the unplayed part of a reply."""
        lines = (each for each in history.without_false_starts(entries) if isinstance(each, BotLine))
        heard = " ".join(line.heard_text for line in lines if line.turn in self._replies).strip()
        if all(bare(sentences.speakable(reply)) in bare(heard) for reply in self._replies.values()):
            return []
        return [
            history.notice(
                f"The caller cut in. Of your last reply they heard {f'only: {heard}' if heard else 'nothing.'}"
            )
        ]
