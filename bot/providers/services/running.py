"""Runs one Pipecat service in its own pipeline, on its own thread and event loop.

Services load models and certificates when they are created, and connect when they start. They may also block, spin or
exit. A separate thread keeps all that off the calls' event loop, and lets a failed service simply be discarded.
"""

import asyncio
import re
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from loguru import logger
from pipecat.frames import frames
from pipecat.frames.frames import Frame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.ai_service import AIService
from pipecat.workers.runner import WorkerRunner

from bot.errors import ProviderError
from bot.providers.services.loop import ServiceLoop

S = TypeVar("S", bound=AIService)
_MAX_FRAMES = 10_000
_MAX_AUDIO_BYTES = 16 * 2**20
_CANCEL_SECS = 3
_STALL_SECS = 1.5


@dataclass
class FinishedFrame(Frame):
    """Marks the end of a service's startup, or of an answer. Pipecat itself signals nothing for an empty answer."""


_ANSWERS = (
    FinishedFrame,
    frames.TranscriptionFrame,
    frames.InterimTranscriptionFrame,
    frames.VADUserStoppedSpeakingFrame,
    frames.LLMTextFrame,
    frames.FunctionCallsStartedFrame,
    frames.LLMFullResponseEndFrame,
    frames.TTSAudioRawFrame,
    frames.TTSStartedFrame,
    frames.TTSStoppedFrame,
)


def paced(
    run: Callable[..., AsyncGenerator[Frame | None, None]], *, then: Callable[[], Frame | None] = lambda: None
) -> Any:
    """Wraps `run_stt` or `run_tts`, so that one which yields without end can be noticed and stopped."""

    async def run_paced(*arguments: Any) -> AsyncGenerator[Frame | None, None]:
        async with aclosing(run(*arguments)) as output:
            async for frame in output:
                yield frame
                await asyncio.sleep(0)
        yield then()

    return run_paced


class _Edge(FrameProcessor):
    """Collects the frames that the service sends in one direction."""

    def __init__(self, outward: FrameDirection, take: Callable[[Frame], Awaitable[None]]) -> None:
        super().__init__(enable_direct_mode=True)
        self._outward, self._take = outward, take

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if direction is self._outward and not isinstance(frame, frames.StartFrame | frames.CancelFrame):
            await self._take(frame)
        else:
            await self.push_frame(frame, direction)


class ServiceError(ProviderError):
    """An error that came as a message on an open socket. Pipecat passes Soniox's and Cartesia's status on as text."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        found = re.search(r"(?:^Error:|'status_code':) ([45]\d\d)\b", text)
        self.status = int(found[1]) if found else None


class RunningService(Generic[S]):
    """Starts the service as soon as it is created. Call its methods only from the event loop that created it."""

    service: S
    """Set once it has started."""

    def __init__(self, make: Callable[[], S], sample_rate: int) -> None:
        self.failure: Exception | None = None
        self.stalled = False
        """True if Pipecat ended the last speech only because audio stopped arriving, so more may still come."""
        self.stopped = asyncio.Event()
        self._make, self._sample_rate = make, sample_rate
        self._home = asyncio.get_running_loop()
        self._answers: asyncio.Queue[Frame | Exception | None] = asyncio.Queue()
        self._loop = ServiceLoop()
        self._work: asyncio.Queue[Callable[[S], Awaitable[object]]] = asyncio.Queue()
        self._closing = asyncio.Event()
        self._frames = self._audio_bytes = 0
        self._last_audio_at: float | None = None
        threading.Thread(target=self._run, name="pipecat service", daemon=True).start()

    async def finished(self) -> None:
        """Waits until the service has started, or has finished its current answer."""
        while not isinstance(await self.receive(), FinishedFrame):
            pass

    def begin_request(self) -> None:
        """Discards anything that the service sent between requests."""
        self._answers, self._frames, self._audio_bytes = asyncio.Queue(), 0, 0

    def send(self, *sent: Frame) -> None:
        async def queue(service: S) -> None:
            for frame in sent:
                await service.queue_frame(frame)

        self.run(queue)

    def run(self, work: Callable[[S], Awaitable[object]]) -> None:
        """Runs `work` on the service's event loop, in order with the frames given to `send`."""
        _call_on(self._loop, self._work.put_nowait, work)

    async def receive(self, timeout_secs: float | None = None) -> Frame | None:
        """Returns the next frame, or None after `timeout_secs` or a call to `wake`.

        If the service has failed, its error is raised once the earlier frames have been read.
        """
        if self.failure and self._answers.empty():
            raise self.failure
        try:
            async with asyncio.timeout(timeout_secs):
                answer = await self._answers.get()
        except TimeoutError:
            return None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def wake(self) -> None:
        self._answers.put_nowait(None)

    def close(self) -> None:
        """Tells the service to stop, without waiting for it."""
        self._accept(ProviderError("the service was closed"))
        _call_on(self._loop, self._closing.set)

    def _accept(self, answer: Frame | Exception) -> None:
        if isinstance(answer, frames.TTSAudioRawFrame):
            self._last_audio_at = self._home.time()
        elif isinstance(answer, FinishedFrame) and self._last_audio_at:
            self.stalled, self._last_audio_at = self._home.time() > self._last_audio_at + _STALL_SECS, None
        if not self.failure:
            self._answers.put_nowait(answer)
            self.failure = answer if isinstance(answer, Exception) else None

    # The rest runs on the service's thread.

    def _run(self) -> None:
        # Pipecat's log lines quote the conversation, so `bot.logs` drops those marked `hosted`. We log failures
        # ourselves.
        with logger.contextualize(hosted=True), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.run(self._serve())
                self._fail(ProviderError("the service stopped"))
            except BaseException as error:
                self._fail(error if isinstance(error, Exception) else ProviderError(f"the service raised {error!r}"))
        _call_on(self._home, self.stopped.set)

    async def _serve(self) -> None:
        self.service = service = self._make()
        head, tail = _Edge(FrameDirection.UPSTREAM, self._take_error), _Edge(FrameDirection.DOWNSTREAM, self._take)
        worker = PipelineWorker(
            Pipeline([head, service, tail]),
            params=PipelineParams(audio_in_sample_rate=self._sample_rate, audio_out_sample_rate=self._sample_rate),
            enable_rtvi=False,
            enable_turn_tracking=False,
            idle_timeout_secs=None,
            cancel_timeout_secs=_CANCEL_SECS,
        )
        worker.add_event_handler("on_pipeline_started", lambda *_: _call_on(self._home, self._accept, FinishedFrame()))
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(worker)
        running = asyncio.create_task(runner.run())
        tasks = [running, asyncio.create_task(self._closing.wait()), asyncio.create_task(self._do_work())]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await worker.cancel()
        await asyncio.wait([running], timeout=2 * _CANCEL_SECS)

    async def _do_work(self) -> None:
        try:
            while True:
                work = await self._work.get()
                await work(self.service)
        except Exception as error:
            self._fail(error)

    async def _take(self, frame: Frame) -> None:
        self._audio_bytes += len(frame.audio) if isinstance(frame, frames.TTSAudioRawFrame) else 0
        await self._take_error(frame)
        if isinstance(frame, _ANSWERS) and not self._closing.is_set():
            _call_on(self._home, self._accept, frame)

    async def _take_error(self, frame: Frame) -> None:
        self._frames += 1
        if isinstance(frame, frames.ErrorFrame):
            self._fail(frame.exception or ServiceError(frame.error))
        elif self._frames > _MAX_FRAMES or self._audio_bytes > _MAX_AUDIO_BYTES:
            self._fail(ProviderError("the service sent without end"))
        if self._closing.is_set():
            await asyncio.sleep(0)  # Without this, a service that pushes frames in a loop could never be cancelled.

    def _fail(self, error: Exception) -> None:
        if not self._closing.is_set():
            self._closing.set()
            _call_on(self._home, self._accept, error)


def _call_on(loop: asyncio.AbstractEventLoop, function: Callable[..., object], *arguments: object) -> None:
    with suppress(RuntimeError):  # A closed loop has nobody left to notify.
        loop.call_soon_threadsafe(function, *arguments)
