"""Removes our own voice from the caller's audio, when their speakerphone sends it back.

Codecs and jitter buffers change the echo's waveform and move it with each line, so it cannot be subtracted. Its
spectrum survives. We therefore find the delay at which the caller's audio resembles what we played, learn how much of
each band comes back, and turn down whatever that explains.
"""

import audioop
import math
from collections import deque
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from processors.played import BINS, LAGS, STEP_SECS, PlayedAudio, Spectra, analysed, smoothed

_BANDS = 16
_UNLIKE = np.zeros(LAGS, np.float32)
_MIN_RMS = 10
_FIRST_NOISE_RMS = 30.0  # The estimate falls at once, and rises slowly.
_ABOVE_NOISE = 1.6
# An echo is weaker than its source, so anything this near to our own loudest sound is the caller.
_MAX_GAIN = 0.5
# Likeness runs from -1 to 1. An echo has about 0.6, and another voice reaches that for only a few steps in a row.
_BY_CHANCE, _ALIKE, _MOST = 0.25, 0.45, 0.6
_SUSPECT = 0.28
_LOUD_SHARE = 1 / 30
_LOSS_STEP = 0.2
_UNSTEADY_PENALTY = 0.3
_SOME_EVIDENCE, _ENOUGH_EVIDENCE = 0.6, 3.5
_SAMPLED_STEPS = 3
# An echo is usually there from the start, and the caller is usually not speaking then, so less evidence will do.
_EARLY_SECS, _EARLY_BONUS = 4, 0.12
_GAIN_MEMORY = 0.97
_MAX_RISE = 5
_MARGIN = 5
_CALLER_SHARE = 0.8
# The delay is known to a step or so, and a room then rings on.
_SPREAD = np.array([0.15, 0.7, 1, 0.7, *0.4 ** np.arange(1, 8)], np.float32)
_BEFORE = 2
_VALLEYS = 0.1
_JUDGED_STEPS = 100
_ONSET_SECS = 0.15
# The caller's clock is taken from the earliest that their audio arrives, but it must catch up after lost packets.
_CATCH_UP = 1.06
_MAX_BEHIND_SECS = 0.7


class EchoSuppressor:
    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self.played = PlayedAudio(sample_rate)
        self._step_bytes = 2 * round(sample_rate * STEP_SECS)
        self._waiting, self._previous = b"", bytes(self._step_bytes)
        self._heard_until = -math.inf
        self._noise_rms, self._steps = _FIRST_NOISE_RMS, 0
        self._evidence = np.zeros(LAGS, np.float32)
        """How long and how closely the caller's audio has followed ours, at each delay."""
        self._loss = np.zeros(LAGS, np.float32)
        """The logarithm of how loud it has been beside ours, at each delay."""
        self._let_through: deque[tuple[float, NDArray[np.float32]]] = deque(maxlen=_JUDGED_STEPS)
        """When a sound was passed on, and its likeness at each delay."""
        self._lag: int | None = None
        self._came_back, self._went_out = np.zeros((2, _BANDS), np.float32)
        self._to_remove: NDArray[np.float32] = np.zeros(self._step_bytes // 2, np.float32)

    def clean(self, audio: bytes, now: float) -> bytes:
        """Returns whole steps of audio. They are one step late once an echo has been found."""
        audio, size = self._waiting + audio, self._step_bytes
        steps = len(audio) // size
        self._waiting = audio[steps * size :]
        due = self._heard_until + steps * STEP_SECS * _CATCH_UP
        self._heard_until = due if now - _MAX_BEHIND_SECS < due < now else now
        if len(audio) == size:
            return self._step(audio, self._heard_until)
        ends = (self._heard_until - (steps - 1 - index) * STEP_SECS for index in range(steps))
        return b"".join(self._step(audio[index * size : (index + 1) * size], at) for index, at in enumerate(ends))

    def was_ours(self, began_at: float) -> Literal["yes", "maybe", "no"]:
        """Whether the sound since then was echo that got through, as it does until it has been found."""
        sound = [likeness for at, likeness in self._let_through if at >= began_at - _ONSET_SECS]
        if not sound:
            return "no"
        steps = np.array(sound)
        likeness = np.maximum(steps[:, 1:], steps[:, :-1]).mean(axis=0).max()
        return "yes" if likeness > _ALIKE and len(sound) < _JUDGED_STEPS else "maybe" if likeness > _SUSPECT else "no"

    def _step(self, audio: bytes, at: float) -> bytes:
        previous, self._previous = self._previous, audio
        rms = audioop.rms(audio, 2)
        self._noise_rms = min(rms, self._noise_rms * 1.01 + 0.3)
        stands_out = rms > max(_MIN_RMS, _ABOVE_NOISE * self._noise_rms)
        echo = None
        if self.played.may_return(at) and (stands_out or self._lag is not None):
            echo = self._echo_in(previous + audio, at, stands_out=stands_out) if self._is_examined(at) else None
        elif stands_out:
            self._let_through.append((at, _UNLIKE))
        if self._lag is None:
            return audio
        removed, self._to_remove = self._to_remove, np.zeros_like(self._to_remove)
        if echo is not None:
            removed, self._to_remove = removed + echo[: len(removed)], echo[len(removed) :]
        cleaned = np.frombuffer(previous, np.int16) - removed
        return bytes(cleaned.round().clip(-32768, 32767).astype(np.int16).tobytes())

    def _is_examined(self, at: float) -> bool:
        """On a line that has shown no sign of echo, a sample of the steps is enough to notice one begin."""
        self._steps += 1
        if self._lag is not None or at < self.played.began_at + _EARLY_SECS or not self._steps % _SAMPLED_STEPS:
            return True
        return bool(self._evidence.max() > _SOME_EVIDENCE)

    def _echo_in(self, frame: bytes, at: float, *, stands_out: bool) -> NDArray[np.float32] | None:
        """Returns the part of two steps of audio that is echo, tapered so that it overlaps with the next."""
        spectrum, heard = analysed(np.frombuffer(frame, np.int16)[None], self.played.taper)
        power, played = heard.power[0], self.played.before(at)
        too_loud = heard.total[0] > _MAX_GAIN * played.total.max()
        likeness = _UNLIKE if too_loud else played.detail @ heard.detail[0]
        if stands_out:
            self._find_lag(likeness + _EARLY_BONUS * (at < self.played.began_at + _EARLY_SECS), power, played)
        shares = None if self._lag is None or too_loud else self._shares(power, played, likeness, self._lag)
        if stands_out and (shares is None or shares.min() < 1):
            self._let_through.append((at, likeness))
        if shares is None:
            return None
        spectrum[0, :BINS] *= shares
        spectrum[0, BINS:] *= shares.mean()
        return np.asarray(np.fft.irfft(spectrum[0]) * self.played.taper, np.float32)

    def _find_lag(self, likeness: NDArray[np.float32], power: NDArray[np.float32], played: Spectra) -> None:
        could_return = played.total > _LOUD_SHARE * played.total.max()
        # An echo also rises and falls with its source, which a voice of the same pitch does not.
        off_by = (np.log((power.sum() + 1) / (played.total + 1)) - self._loss) * could_return
        self._loss += np.where(self._evidence > 0, _LOSS_STEP, 1) * off_by
        penalty = _UNSTEADY_PENALTY * np.clip(np.abs(off_by) - 1, 0, 2) * (self._evidence > 0)
        self._evidence += (np.minimum(likeness, _MOST) - _BY_CHANCE - penalty) * could_return
        self._evidence.clip(0, 2 * _ENOUGH_EVIDENCE, out=self._evidence)
        best = int((self._evidence + likeness).argmax())
        if self._evidence[best] >= _ENOUGH_EVIDENCE and likeness[best] > _ALIKE:
            if self._lag is None:
                self._went_out = _in_bands(_source(played, best))
                self._came_back = _in_bands(power) + self._went_out * power.sum() / self._went_out.sum()
            self._lag = best

    def _shares(
        self, power: NDArray[np.float32], played: Spectra, likeness: NDArray[np.float32], lag: int
    ) -> NDArray[np.float32]:
        """Returns how much of each frequency is echo, and learns the gains from steps that hold nothing else."""
        expected = self._expected(source := _source(played, lag))
        if likeness[max(0, lag - 1) : lag + 2].max() > _ALIKE or power.sum() < expected.sum():
            came_back = np.minimum(_in_bands(power), _MAX_RISE * _in_bands(expected) + 1000)
            self._came_back = self._came_back * _GAIN_MEMORY + came_back
            self._went_out = self._went_out * _GAIN_MEMORY + _in_bands(source)
        shares = np.minimum(1, _MARGIN * expected / (power + 1))
        if ((1 - shares) * power).sum() < _CALLER_SHARE * expected.sum():
            shares[:] = 1  # What is left is no voice of its own, but a voice detector would take it for one.
        return np.asarray(shares, np.float32)

    def _expected(self, source: NDArray[np.float32]) -> NDArray[np.float32]:
        gains = np.minimum(_MAX_GAIN, self._came_back / (self._went_out + 1))
        return np.asarray(source * gains.repeat(BINS // _BANDS), np.float32)


def _source(played: Spectra, lag: int) -> NDArray[np.float32]:
    """Returns the power of ours that may be coming back now. A codec adds noise between a voice's harmonics."""
    first = max(0, lag - _BEFORE)
    near = played.power[first : lag - _BEFORE + len(_SPREAD)]
    power = (near * _SPREAD[first - lag + _BEFORE :][: len(near), None]).max(axis=0)
    return np.asarray(power + _VALLEYS * smoothed(power[None], 15)[0], np.float32)


def _in_bands(power: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(power.reshape(_BANDS, -1).sum(axis=1), np.float32)
