"""One speaker's side of a fork, cut into utterances and transcribed while they are spoken."""

import asyncio
from collections.abc import Callable

from processors.recording import BATCH_SECS, Recording, Utterance
from processors.turns import TurnDetector


class ForkSide:
    def __init__(
        self,
        sample_rate: int,
        transcribe: Callable[[Recording], asyncio.Task[str]],
        on_utterance: Callable[[asyncio.Task[str]], None],
    ) -> None:
        """`on_utterance` is given each transcription when its speech has ended, which is the order of the lines."""
        self._sample_rate, self._transcribe, self._on_utterance = sample_rate, transcribe, on_utterance
        self._turns = TurnDetector()
        self._current: tuple[Recording, asyncio.Task[str]] | None = None

    async def on_window(self, window: bytes, chance: float) -> None:
        boundary = self._turns.hear(window, chance)
        if self._turns.speaking and not self._current:
            self._current = (recording := Recording(self._sample_rate)), self._transcribe(recording)
        if boundary in ("end", "cut"):
            self.finish()
        elif self._current:
            self._record(self._current[0], at_least_secs=BATCH_SECS)
        if boundary == "cut":
            self._turns.go_on()

    def finish(self) -> None:
        if self._current:
            (recording, text), self._current = self._current, None
            self._record(recording, at_least_secs=0)
            recording.end(Utterance(0, asyncio.get_running_loop().time()))
            self._on_utterance(text)

    def _record(self, recording: Recording, *, at_least_secs: float) -> None:
        audio = self._turns.audio_after(len(recording.audio))
        if len(audio) >= 2 * self._sample_rate * at_least_secs:
            recording.add(audio, self._turns.voiced_secs, paused=False)
