"""A caller's utterance while it is being spoken. It is kept whole, so that any provider can be sent it again."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from flows.meanings import Expected

BATCH_SECS = 0.15
"""Audio is added this much at a time, as each message to a streaming STT has a high fixed cost. A pause adds it all."""


@dataclass(frozen=True)
class Utterance:
    number: int
    ended_at: float
    """When the voice stopped, on the event loop's clock."""
    urgent_only: bool = False
    expected: Expected | None = None
    """This is None unless the utterance came through the microphone."""
    complete: bool = True
    """False if the words so far leave room for more."""
    continues: bool = False
    """True if it began soon after the caller's last words."""
    may_be_echo: bool = False


@dataclass(frozen=True)
class Draft:
    """The words up to a pause."""

    text: str
    doubtful: bool = False


class Recording:
    def __init__(self, sample_rate: int, expected: Expected | None = None) -> None:
        self.sample_rate = sample_rate
        self.expected = expected or Expected()
        self.audio = bytearray()
        self.voiced_secs = 0.0
        self.paused = False
        """True while the caller is pausing, when the audio so far may turn out to be the whole utterance."""
        self.draft: Draft | None = None
        """This is None until the STT has answered for the pause that is under way."""
        self.on_draft: Callable[[Draft], object] = lambda draft: None
        self.utterance: Utterance | None = None
        """This is None until the utterance has ended."""
        self.abandon: Callable[[], object] = lambda: None
        """Stops whatever is transcribing it."""
        self._paused_at = 0.0
        self._watchers: list[Callable[[], object]] = []

    @classmethod
    def whole(cls, audio: bytes, sample_rate: int, utterance: Utterance | None = None) -> Self:
        recording = cls(sample_rate)
        recording.add(audio, voiced_secs=0, paused=True)
        recording.end(utterance or Utterance(0, asyncio.get_running_loop().time()))
        return recording

    def add(self, audio: bytes, voiced_secs: float, *, paused: bool) -> None:
        if audio or not self.paused:
            self.draft, self._paused_at = None, asyncio.get_running_loop().time()
        self.audio += audio
        self.voiced_secs, self.paused = voiced_secs, paused
        self._notify()

    def offer(self, draft: Draft) -> None:
        """Takes the transcript of all the audio so far."""
        if draft != self.draft:
            self.draft = draft
            self.on_draft(draft)

    def end(self, utterance: Utterance) -> None:
        self.utterance, self.paused, self._paused_at = utterance, True, self.waiting_since()
        self._notify()

    def waiting_since(self) -> float:
        """Returns when the wait for the transcript began, or the current time if the caller is still speaking."""
        return self._paused_at if self.paused else asyncio.get_running_loop().time()

    @contextmanager
    def watched(self, on_change: Callable[[], object]) -> Iterator[None]:
        self._watchers.append(on_change)
        try:
            yield
        finally:
            self._watchers.remove(on_change)

    async def until(self, condition: Callable[[], object]) -> None:
        met = asyncio.Event()
        with self.watched(lambda: met.set() if condition() else None):
            while not condition():
                met.clear()
                await met.wait()

    async def ended(self) -> Utterance:
        await self.until(lambda: self.utterance)
        assert self.utterance
        return self.utterance

    def _notify(self) -> None:
        for watcher in self._watchers:
            watcher()
