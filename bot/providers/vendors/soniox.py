"""Soniox's streaming speech recognition."""

import json
from collections.abc import AsyncIterator

from pipecat.frames.frames import TranscriptionFrame
from pipecat.services.soniox.stt import SonioxContextObject, SonioxSTTService, is_end_token
from pipecat.transcriptions.language import Language

from bot.providers.stt.recognizer import MAX_HINTS
from bot.providers.stt.streaming import StreamingRecognizer
from bot.providers.vendors.sockets import socket_url
from bot.settings import Choice
from flows.languages import language_of

_URL = "https://stt-rt.soniox.com"
_MODEL = "stt-rt-v5"


class _Soniox(SonioxSTTService):
    async def _get_websocket(self) -> AsyncIterator[str | bytes]:
        """Pipecat reads its messages from this. It would drop an empty answer, and call a broken one complete."""
        async for message in super()._get_websocket():
            content = json.loads(message)
            if content.get("error_code"):
                self._final_transcription_buffer = []
            elif not self._final_transcription_buffer and any(map(is_end_token, content.get("tokens", [])[:1])):
                await self.push_frame(TranscriptionFrame("", "", "", finalized=True))
            yield message


def recognizer(choice: Choice, api_key: str) -> StreamingRecognizer:
    url = socket_url(choice.url or _URL, "/transcribe-websocket")

    def make(language: str, vocabulary: tuple[str, ...]) -> SonioxSTTService:
        settings = SonioxSTTService.Settings(
            model=choice.model or _MODEL,
            language_hints=[Language(language_of(language).code)],
            context=SonioxContextObject(terms=list(vocabulary[:MAX_HINTS])) if vocabulary else None,
        )
        return _Soniox(api_key=api_key, url=url, settings=settings, audio_passthrough=False)

    return StreamingRecognizer(make, marks_only_the_end=True, quiet_secs=0.25)
