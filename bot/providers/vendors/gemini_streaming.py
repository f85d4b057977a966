"""Gemini's streaming speech recognition."""

import base64
import json
from contextlib import suppress

import httpx
from google.genai import types
from pipecat.services.google.gemini_live.stt import GeminiSTTService
from websockets import ConnectionClosed

from bot.providers.stt.recognizer import MAX_HINTS
from bot.providers.stt.streaming import StreamingRecognizer
from bot.providers.vendors.gemini import SOCKET_OPTIONS
from bot.settings import Choice

_MODEL = "gemini-3.5-transcribe-live"


class _Gemini(GeminiSTTService):
    async def _send_audio(self, audio: bytes) -> None:
        """Sends what the SDK would, for a fraction of its CPU. The task that receives reports a closed socket."""
        if self._session:
            blob = {"data": base64.b64encode(audio).decode(), "mimeType": f"audio/pcm;rate={self.sample_rate}"}
            with suppress(ConnectionClosed):
                await self._session._ws.send(json.dumps({"realtimeInput": {"audio": blob}}))


def recognizer(choice: Choice, api_key: str) -> StreamingRecognizer:
    # These are shared, or each service's SDK client would load the certificates three times and build two unused HTTP
    # clients.
    trust = httpx.create_ssl_context()
    unused, unused_async = httpx.Client(verify=trust), httpx.AsyncClient(verify=trust)

    def make(language: str, vocabulary: tuple[str, ...]) -> GeminiSTTService:
        options = types.HttpOptions(
            base_url=choice.url,
            httpx_client=unused,
            httpx_async_client=unused_async,
            async_client_args={**SOCKET_OPTIONS, "verify": trust, "ssl": trust},
        )
        hints = list(vocabulary[:MAX_HINTS])
        settings = GeminiSTTService.Settings(model=choice.model or _MODEL, language=language, adaptation_phrases=hints)
        return _Gemini(api_key=api_key, http_options=options, settings=settings, audio_passthrough=False)

    return StreamingRecognizer(make)
