"""The microphone gate. It splits the caller's audio into utterances, and passes on those that the call may hear."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from loguru import logger
from pipecat.frames.frames import Frame, InputAudioRawFrame

from flows.events import Answered, Faulted, NoiseHeard, SpeechStarted
from flows.machine.call import Call, Microphone
from flows.meanings import Expected
from flows.recognition.sounds import has_words
from processors.answer_detector import AnswerDetector
from processors.base import CallProcessor, Inbox
from processors.echo import EchoSuppressor
from processors.frames import RecordingFrame
from processors.levels import Levels
from processors.recording import BATCH_SECS, Draft, Recording, Utterance
from processors.tape import Tape
from processors.turn_end import GOES_ON_SECS, UNFINISHED, USUAL, TurnEnd, turn_end
from processors.turns import STILL_VOICED, TurnDetector

_OPENNESS: tuple[Microphone, ...] = ("closed", "urgent_only", "open")


class VoiceStream(Protocol):
    def feed(self, audio: bytes) -> None: ...

    def close(self) -> None: ...


class VoiceDetector(Protocol):
    def open(
        self, sample_rate: int, on_window: Callable[[bytes, float], Awaitable[None]], on_failure: Callable[[], None]
    ) -> VoiceStream:
        """Opens a stream that calls `on_window` with each window of audio, in order, and its probability of speech."""
        ...


@dataclass
class _Current:
    """The utterance that is under way, or else the last one."""

    number: int
    part: int
    began_at: float
    expected: Expected
    continues: bool = False
    announced: bool = False
    recording: Recording | None = None
    turn_end: TurnEnd = UNFINISHED
    """What the recording's draft calls for."""


class MicrophoneGate(CallProcessor):
    def __init__(
        self, inbox: Inbox, call: Call, detector: VoiceDetector, echo: EchoSuppressor, tape: Tape | None = None
    ) -> None:
        super().__init__(inbox)
        self._call, self._tape = call, tape
        outbound = call.state.start.outbound
        listens = outbound and not call.state.path
        self._answer = AnswerDetector(said_person=bool(outbound and outbound.answered_by)) if listens else None
        self._echo = echo
        self._stream = detector.open(echo.sample_rate, self._on_window, lambda: self.post(Faulted("vad")))
        self._turns, self._levels = TurnDetector(), Levels()
        self._clock = asyncio.get_running_loop().time
        self._current = _Current(0, 0, 0, Expected())
        self._last_words: Utterance | None = None
        self._when_last_voiced: Microphone = "closed"

    def hear(self, audio: bytes) -> None:
        try:
            if self._tape:
                self._tape.heard(audio)
            self._stream.feed(self._echo.clean(audio, self._clock()))
        except Exception:
            logger.exception("Could not take the caller's audio")
            self.post(Faulted("pipeline"))

    async def take(self, frame: Frame) -> None:
        if isinstance(frame, InputAudioRawFrame):
            self.hear(frame.audio)
        else:
            await self.push_frame(frame)

    async def cleanup(self) -> None:
        self._stream.close()
        await super().cleanup()

    @property
    def _allowed(self) -> Microphone:
        return min(self._when_last_voiced, self._call.microphone, key=_OPENNESS.index)

    @property
    def _turn_end(self) -> TurnEnd:
        recording = self._current.recording
        if not recording or self._allowed != "open":
            return USUAL
        return self._current.turn_end if recording.draft else UNFINISHED

    async def _on_window(self, window: bytes, chance: float) -> None:
        turns = self._turns
        if self._answer and not self._answer.done and (by := self._answer.hear(window, chance)):
            self.post(Answered(by))
        if chance >= STILL_VOICED and not self._is_loud_enough(window):
            chance = 0
        boundary = turns.hear(window, chance, self._turn_end.after_secs if turns.speaking else 0)
        if boundary == "start":
            self._begin(part=0)
        if turns.voiced:
            self._when_last_voiced = self._call.microphone
            self._announce()
        if not (boundary or turns.speaking):
            return
        if self._allowed != "closed":
            await self._record(at_boundary=boundary is not None)
        if boundary in ("end", "cut"):
            self._finish()
        if boundary == "cut":
            turns.go_on()
            self._begin(part=self._current.part + 1)
            self._announce()

    def _is_loud_enough(self, window: bytes) -> bool:
        if (since := self._call.state.since_input).strikes or since.asked_for_time:
            self._levels.forget()  # The caller may have moved away from the telephone, or grown weak.
        return self._levels.admits(window, going_on=self._turns.voiced, asked=self._call.microphone == "open")

    async def _record(self, *, at_boundary: bool) -> None:
        """Adds new audio to the recording. Speech that began before the microphone opened is kept from its start."""
        current, turns, rate = self._current, self._turns, self._echo.sample_rate
        if not current.recording:
            current.recording = Recording(rate, current.expected)
            current.recording.on_draft = partial(self._on_draft, current)
            await self.push_frame(RecordingFrame(current.recording))
        recording = current.recording
        audio = turns.audio_after(len(recording.audio))
        if at_boundary or len(audio) >= 2 * rate * BATCH_SECS or (audio and recording.paused):
            # A pause starts transcription early. That is worth it only with an open microphone, when a reply is
            # awaited.
            recording.add(audio, turns.voiced_secs, paused=turns.paused and self._allowed == "open")

    def _on_draft(self, current: _Current, draft: Draft) -> None:
        if current is self._current and current.recording:
            current.turn_end = turn_end(self._call, draft.text, current.expected, continues=current.continues)
            if self._turns.quiet_secs >= self._turn_end.after_secs:
                self._turns.end()
                self._finish()

    def _finish(self) -> None:
        current, complete = self._current, self._turn_end.complete
        echo = self._echo.was_ours(current.began_at)
        allowed = "closed" if echo == "yes" else self._allowed
        recording, current.recording = current.recording, None
        ended_at, urgent_only = self._clock() - self._turns.quiet_secs, allowed == "urgent_only"
        utterance = Utterance(
            current.number, ended_at, urgent_only, current.expected, complete, current.continues, echo == "maybe"
        )
        was_a_turn = allowed == "open" and bool(recording and recording.draft and has_words(recording.draft.text))
        self._levels.end_utterance(was_a_turn=was_a_turn)
        self._last_words = utterance if was_a_turn else self._last_words
        if current.announced and allowed != "open":
            self.post(NoiseHeard(utterance=current.number))
        if recording and allowed == "closed":
            recording.abandon()
        elif recording:
            recording.end(utterance)

    def _begin(self, part: int) -> None:
        now, last = self._clock(), self._last_words
        soon = last is not None and now - last.ended_at <= GOES_ON_SECS
        # Words that go on with a turn answer the same question as it did.
        earlier = last.expected if last and soon and self._call.unanswered_words else None
        self._current = _Current(self._current.number + 1, part, now, earlier or self._call.expects, bool(earlier))

    def _announce(self) -> None:
        if not self._current.announced and self._call.microphone == "open":
            self._current.announced = True
            self.post(SpeechStarted(self._current.number, self._current.part))
