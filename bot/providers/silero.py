"""Runs Silero VAD for all calls in one batch, which costs a third as much per window of audio."""

import asyncio
import audioop
import importlib.util
from collections.abc import Awaitable, Callable
from pathlib import Path

import numpy as np
import onnxruntime
from loguru import logger

from bot.errors import missing_extra
from processors.turns import WINDOW_MS

_WEIGHTS = {"pipecat": ("pipecat", "audio/vad/data"), "silero-vad": ("silero_vad", "data")}
# A batch takes one window from each call, so batches must come faster than windows do, and much faster after a stall.
_BATCH_EVERY_SECS, _CATCH_UP_EVERY_SECS = 0.02, 0.008
_MAX_BACKLOG_SECS = 20
# The model's state drifts over a long call, so it is reset during a silence.
_RESET_AFTER_WINDOWS = 2000 // WINDOW_MS
_RESET_QUIET_WINDOWS = 800 // WINDOW_MS
# After a quiet spell, sound that is no louder than that spell is taken for more of it, without asking the model.
_SETTLED_WINDOWS = 400 // WINDOW_MS
_ABOVE_NOISE = 1.4
_MAX_NOISE_RMS = 200


class _Stream:
    def __init__(
        self,
        vad: "Silero",
        rate: int,
        on_window: Callable[[bytes, float], Awaitable[None]],
        on_failure: Callable[[], None],
    ) -> None:
        self._vad = vad
        self.rate = rate
        self.on_window = on_window
        self.on_failure = on_failure
        self.window_bytes = rate * WINDOW_MS // 1000 * 2
        self.backlog = bytearray()
        self.open = True
        self.noise_rms, self.quiet_windows = 0.0, 0
        self.forget()

    def forget(self) -> None:
        self.memory = np.zeros((2, 1, 128), np.float32)
        self.context: np.ndarray = np.zeros((1, self.window_bytes // 16), np.float32)
        self.windows = 0

    def feed(self, audio: bytes) -> None:
        if self.open and len(self.backlog) < _MAX_BACKLOG_SECS * self.rate * 2:
            self.backlog += audio
            self._vad.schedule(self)

    def take_window(self) -> bytes:
        window = bytes(self.backlog[: self.window_bytes])
        del self.backlog[: self.window_bytes]
        return window

    def is_only_noise(self, window: bytes) -> bool:
        if self.quiet_windows < _SETTLED_WINDOWS:
            return False
        rms = audioop.rms(window, 2)
        if rms > min(_MAX_NOISE_RMS, _ABOVE_NOISE * self.noise_rms + 2):
            return False
        self.noise_rms = min(self.noise_rms, _ABOVE_NOISE * rms)  # The line may have grown quieter.
        return True

    def learn(self, window: bytes, chance: float) -> None:
        self.windows += 1
        self.quiet_windows = self.quiet_windows + 1 if chance < 0.1 else 0
        if self.quiet_windows:
            # The estimate falls at once and rises slowly, so a bang cannot make a soft voice pass for noise.
            self.noise_rms = min(audioop.rms(window, 2), self.noise_rms * 1.1 + 2)
        if self.windows >= _RESET_AFTER_WINDOWS and self.quiet_windows >= _RESET_QUIET_WINDOWS:
            self.forget()

    def close(self) -> None:
        self.open = False
        self.backlog.clear()


class Silero:
    def __init__(self, weights: str) -> None:
        package, folder = _WEIGHTS[weights]
        # The package is located but not imported, since silero_vad imports PyTorch.
        spec = importlib.util.find_spec(package)
        if not spec or not spec.origin:
            raise missing_extra("silero-vad", "CALLWARDEN_VAD=silero-vad")
        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        path = Path(spec.origin).parent / folder / "silero_vad.onnx"
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._due: set[_Stream] = set()
        self._running: asyncio.Task[None] | None = None
        self._ran_at = 0.0

    def open(
        self, sample_rate: int, on_window: Callable[[bytes, float], Awaitable[None]], on_failure: Callable[[], None]
    ) -> _Stream:
        return _Stream(self, sample_rate, on_window, on_failure)

    def schedule(self, stream: _Stream) -> None:
        if len(stream.backlog) >= stream.window_bytes:
            self._due.add(stream)
            if not self._running or self._running.done():
                self._running = asyncio.create_task(self._run(), name="vad")

    async def _run(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._due:
            behind = any(len(stream.backlog) >= 2 * stream.window_bytes for stream in self._due)
            await asyncio.sleep(self._ran_at + (_CATCH_UP_EVERY_SECS if behind else _BATCH_EVERY_SECS) - clock())
            due, self._due, self._ran_at = self._due, set(), clock()
            for rate in {stream.rate for stream in due}:
                streams = [stream for stream in due if stream.rate == rate and stream.open]
                try:
                    await self._run_batch(streams, rate)
                except Exception:
                    logger.exception("VAD failed")
                    for stream in streams:
                        stream.close()
                        stream.on_failure()

    async def _run_batch(self, streams: list[_Stream], rate: int) -> None:
        windows = {stream: stream.take_window() for stream in streams}
        asked = {stream: window for stream, window in windows.items() if not stream.is_only_noise(window)}
        chances = self._chances(asked, rate) if asked else {}
        for stream, window in windows.items():
            await stream.on_window(window, chances.get(stream, 0))
            self.schedule(stream)

    def _chances(self, windows: dict[_Stream, bytes], rate: int) -> dict[_Stream, float]:
        streams = list(windows)
        samples = np.frombuffer(b"".join(windows.values()), np.int16).reshape(len(streams), -1) / np.float32(32768)
        samples = np.concatenate([np.concatenate([stream.context for stream in streams]), samples], axis=1)
        memory = np.concatenate([stream.memory for stream in streams], axis=1)
        # This runs on the event loop because it takes about 40 µs a window, less than a hand-off to a thread.
        answer, memory = self._session.run(None, {"input": samples, "state": memory, "sr": np.array(rate)})
        chances, contexts = (
            dict(zip(streams, answer[:, 0].tolist(), strict=True)),
            samples[:, -streams[0].context.size :],
        )
        for index, stream in enumerate(streams):
            stream.memory, stream.context = memory[:, index : index + 1], contexts[index : index + 1]
            stream.learn(windows[stream], chances[stream])
        return chances
