"""Deepgram's streaming speech recognition."""

from functools import partial
from itertools import accumulate
from typing import Any

import httpx
from deepgram import AsyncDeepgramClient
from pipecat.frames.frames import TranscriptionFrame
from pipecat.services.deepgram import stt as service_module
from pipecat.services.deepgram.stt import DeepgramSTTService

from bot.providers.stt.streaming import StreamingRecognizer
from bot.settings import Choice

_MODEL = "nova-3-general"
# Deepgram refuses a connection whose key terms come to over 500 tokens, and a token can be as little as a byte.
_MAX_HINT_BYTES = 500


class _Deepgram(DeepgramSTTService):
    async def _on_message(self, message: Any) -> None:
        """Passes on an empty answer to a request to finalize. Pipecat drops it, and the caller would wait for more."""
        await super()._on_message(message)
        if self._finalize_pending:
            await self.push_frame(TranscriptionFrame("", "", ""))


def recognizer(choice: Choice, api_key: str) -> StreamingRecognizer:
    model = choice.model or _MODEL
    # The service takes no HTTP client and uses none, but its SDK would make one for each call, at 30 ms each.
    service_module.AsyncDeepgramClient = partial(AsyncDeepgramClient, httpx_client=httpx.AsyncClient())  # type: ignore[attr-defined,assignment]

    def make(language: str, vocabulary: tuple[str, ...]) -> DeepgramSTTService:
        hints = _within_limit(vocabulary) if model.startswith("nova-3") else []
        settings = DeepgramSTTService.Settings(model=model, language=language, keyterm=hints or None, endpointing=False)
        # Without the opt-out, Deepgram keeps the audio and trains on it.
        return _Deepgram(
            api_key=api_key, base_url=choice.url or "", mip_opt_out=True, settings=settings, audio_passthrough=False
        )

    return StreamingRecognizer(make, marks_only_the_end=True)


def _within_limit(words: tuple[str, ...]) -> list[str]:
    sizes = accumulate(len(word.encode()) + 1 for word in words)
    return [word for word, size in zip(words, sizes, strict=True) if size <= _MAX_HINT_BYTES]
