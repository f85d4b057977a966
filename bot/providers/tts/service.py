"""A Pipecat `TTSService` as a voice."""

from collections.abc import AsyncGenerator, Callable

from pipecat.frames.frames import Frame, TTSAudioRawFrame, TTSSpeakFrame, TTSStartedFrame, TTSStoppedFrame
from pipecat.services.tts_service import TTSService
from pipecat.services.websocket_service import WebsocketService

from bot.errors import ProviderError
from bot.providers.services.pool import ServicePools
from bot.providers.services.running import FinishedFrame, paced
from bot.providers.tts.synthesizer import Synthesizer
from flows.recognition.phrases import expected_secs
from processors.clip import Audio

_KEEP_OPEN_SECS = 1
# Some services never mark the end of speech. Stalled speech counts as cut short below this share of its expected
# length.
_LEAST_SHARE = 0.6


class ServiceVoices(Synthesizer):
    def __init__(
        self, make: Callable[[str, str | None], TTSService], identity: Callable[[str, str | None], str], rate: int
    ) -> None:
        """Both functions take a language and the flow's voice."""

        def make_watched(language: str, voice: str | None) -> TTSService:
            service = make(language, voice)
            service.run_tts = paced(service.run_tts)  # type: ignore[method-assign]
            service.add_word_timestamps = _ignore_word_times  # type: ignore[method-assign]
            return service

        self._identity = identity
        self.pools = ServicePools(make_watched, rate)

    def identity(self, language: str, voice: str | None) -> str:
        return self._identity(language, voice)

    async def warm(self, language: str, voice: str | None) -> None:
        await self.pools.of(language, voice).warm()

    async def synthesize(self, text: str, language: str, voice: str | None) -> AsyncGenerator[Audio, None]:
        async with self.pools.of(language, voice).lease(drain=True) as running:
            # A TTS service passes any other frame on once the speech before it is over.
            running.send(TTSSpeakFrame(text, append_to_context=False), FinishedFrame())
            speaking, secs, odd_byte = False, 0.0, b""
            while not isinstance(frame := await running.receive(None if secs else _KEEP_OPEN_SECS), FinishedFrame):
                if frame is None:
                    running.run(_keep_open)
                elif isinstance(frame, TTSStartedFrame | TTSStoppedFrame):
                    speaking = isinstance(frame, TTSStartedFrame)
                elif isinstance(frame, TTSAudioRawFrame):
                    audio = odd_byte + frame.audio
                    whole = len(audio) // 2 * 2
                    odd_byte, secs = audio[whole:], secs + whole / 2 / frame.sample_rate
                    yield Audio(audio[:whole], frame.sample_rate)
            # Pipecat reports no error when it reopens a socket or when audio stops arriving.
            dropped = speaking and isinstance(running.service, WebsocketService)
            if dropped or (running.stalled and secs < _LEAST_SHARE * expected_secs(text)):
                raise ProviderError("the speech was cut short")


async def _ignore_word_times(*_: object, **__: object) -> None:
    """Nothing here reads them, and matching them to the text is most of Pipecat's work for a sentence."""


async def _keep_open(service: TTSService) -> None:
    """Stops Pipecat from giving up on a sentence after 3 s without audio, so that our own deadline applies."""
    for context_id in service.get_audio_contexts():
        await service.append_to_audio_context(context_id, Frame())
