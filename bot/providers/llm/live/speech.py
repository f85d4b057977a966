"""Cuts one reply's transcript and audio into sentences, so that each can be held back, dropped or repeated.

Live does not align its transcript with its audio, so a sentence's end is estimated from its length and from the pauses
in the audio.
"""

import re
from functools import partial

import numpy as np

from bot.providers.vendors.gemini import VOICE_RATE
from flows.recognition.phrases import expected_secs
from processors import sentences
from processors.clip import Audio
from processors.frames import Sentence

# Most call legs take audio in chunks of this length, so cutting at a multiple of it adds no gap between sentences.
_BLOCK_SECS = 0.05
_BLOCK_BYTES = round(VOICE_RATE * _BLOCK_SECS) * 2
_SURE_PAUSE_BLOCKS = 4
_EARLIEST, _LATEST = 0.55, 1.5
# Live transcribes a silence that it chose as "<no speech>{pause}".
_ENDED = re.compile(r"(?:[.!?。]|<no speech>|\{pause\})\W*$")


def _too_long(secs: float, text: str) -> bool:
    return secs > 2 * expected_secs(text) + 1


class SpokenReply:
    def __init__(self, *, native: bool) -> None:
        """With `native`, each sentence waits for its audio. Otherwise the audio is used only if the TTS is late."""
        self.text = ""
        self._native = native
        self._audio_bytes = 0
        self._unsaid = ""
        self._complete: list[str] = []
        """The whole sentences at the start of `_unsaid`."""
        self._audio = bytearray()
        """The audio that has not yet been assigned to a sentence."""
        self._sentences: list[str] = []
        self._cut: list[Audio | None] = []
        self._whole = False

    @property
    def transcript_lags(self) -> bool:
        return self._audio_bytes > 0 and (not _ENDED.search(self.text) or self._has_hole)

    @property
    def _has_hole(self) -> bool:
        return _too_long(self._audio_bytes / 2 / VOICE_RATE, self.text)

    def add(self, text: str, audio: bytes = b"") -> list[Sentence]:
        """Adds transcript and audio, and returns the sentences that are now complete."""
        self.text += text
        self._unsaid += text
        self._audio_bytes += len(audio)
        self._audio += audio
        if text:
            # The last sentence is held back, because it takes any audio that turns out to have no transcript.
            self._complete = sentences.split(self._unsaid.rstrip())[0]
        whole = []
        while self._complete and (not self._native or self._cut_at_sure_pause(self._complete[0])):
            whole.append(self._give(self._complete.pop(0), own_voice=self._native))
        return whole

    def finish(self) -> list[Sentence]:
        finished, rest = sentences.split(self._unsaid)
        left = [*finished, rest] if rest.strip() else finished
        self._whole, first = True, len(self._sentences)
        self._sentences += left
        self._unsaid, self._complete = "", []
        return [
            self._sentence(index, own_voice=self._native or self._has_hole) for index in range(first, first + len(left))
        ]

    def _give(self, sentence: str, *, own_voice: bool) -> Sentence:
        self._sentences.append(sentence)
        self._unsaid = self._unsaid[len(sentence) :]
        return self._sentence(len(self._sentences) - 1, own_voice=own_voice)

    def _sentence(self, index: int, *, own_voice: bool) -> Sentence:
        text = self._sentences[index]
        return (
            Sentence(text, self._audio_of(index)) if own_voice else Sentence(text, spare=partial(self._audio_of, index))
        )

    def _audio_of(self, index: int) -> Audio | None:
        """Returns a sentence's audio, or None if that is incomplete or too short to be the sentence."""
        while len(self._cut) <= index:
            sentence, *later = self._sentences[len(self._cut) :]
            if self._whole:
                self._cut_by_share(sentence, later)
            elif not self._cut_at_sure_pause(sentence):
                return None
        return self._cut[index]

    def _cut_at_sure_pause(self, sentence: str) -> bool:
        blocks = expected_secs(sentence) / _BLOCK_SECS
        if len(self._audio) < (_LATEST * blocks + _SURE_PAUSE_BLOCKS) * _BLOCK_BYTES:
            return False
        end, pause = self._pause_near(blocks)
        if pause >= _SURE_PAUSE_BLOCKS:  # With no clear pause, the cut waits until the whole reply has arrived.
            self._cut_off(sentence, end)
        return pause >= _SURE_PAUSE_BLOCKS

    def _cut_by_share(self, sentence: str, later: list[str]) -> None:
        share = expected_secs(sentence) / sum(map(expected_secs, [sentence, *later]))
        blocks = min(share * len(self._audio) / _BLOCK_BYTES, _LATEST * expected_secs(sentence) / _BLOCK_SECS)
        self._cut_off(sentence, self._pause_near(blocks)[0] if later else len(self._audio))

    def _cut_off(self, sentence: str, end: int) -> None:
        audio = bytes(self._audio[:end])
        del self._audio[:end]
        self._cut.append(
            Audio(audio, VOICE_RATE) if len(audio) / 2 / VOICE_RATE > 0.3 * expected_secs(sentence) else None
        )

    def _pause_near(self, block: float) -> tuple[int, int]:
        """Finds the best pause near `block`. Returns the byte at which to cut, and the pause's length in blocks."""
        blocks = min(len(self._audio) // _BLOCK_BYTES, round(2 * block) + 20)
        if not blocks:
            return 0, 0
        samples = np.frombuffer(bytes(self._audio[: blocks * _BLOCK_BYTES]), np.int16).reshape(blocks, -1)
        levels = np.abs(samples.astype(np.int32)).mean(axis=1)
        quiet = np.concatenate([[False], levels < 0.04 * levels.max(), [False]])
        pauses = [
            ((end - start) / (1 + 3 * abs(end - block) / block), int(start + end + 1) // 2, int(end - start))
            for start, end in np.flatnonzero(np.diff(quiet)).reshape(-1, 2)
            if start > 0 and end < blocks and end >= _EARLIEST * block and start <= _LATEST * block
        ]
        _, cut, length = max(pauses, default=(0, round(block), 0))
        return cut * _BLOCK_BYTES, length
