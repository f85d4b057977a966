"""The Gemini API or Vertex AI: the client that all calls share, speech recognition, voices and the text model."""

import asyncio
import base64
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from google import genai
from google.auth.transport.requests import Request
from google.genai import types
from google.genai._transformers import t_model
from google.genai.errors import APIError
from pipecat.adapters.llm.services.gemini_adapter import GeminiLLMAdapter
from pipecat.services.google.tts import GeminiTTSService

from bot.errors import SetupError
from bot.providers.llm.text import FunctionCall, Prompt
from bot.providers.stt.recognizer import MAX_HINTS, SAMPLE_RATE, RequestRecognizer
from bot.providers.tts.synthesizer import Synthesizer
from bot.providers.vendors.gemini_messages import Reply, check_whole, events
from bot.providers.vendors.google_credentials import default_credentials
from processors.clip import Audio
from processors.tasks import Tasks

DEFAULT_VOICE = "Kore"
VOICE_RATE = 24_000
_STT_MODEL = "gemini-3.5-transcribe"
_TEXT_MODEL = "gemini-3.6-flash"
_TTS_MODEL = "gemini-3.8-flash-lite-tts"
_MAX_TOKENS = 2048
_KEEP_ALIVE_SECS = 60
_TRANSCRIBE = (
    "Write down exactly what is said in this telephone audio, in {}, and nothing else. If no one speaks, write []."
)
# The ping timeout is off because slow pongs would trip it. A reply's own deadline detects a dead socket.
SOCKET_OPTIONS = {"ping_timeout": None, "close_timeout": 1, "compression": None}


class Gemini:
    def __init__(self, api_key: str | None, url: str | None) -> None:
        """Blocks while it loads credentials and certificates."""
        switch = os.environ.get("GOOGLE_GENAI_USE_ENTERPRISE") or os.environ.get("GOOGLE_GENAI_USE_VERTEXAI", "")
        vertex = switch.lower() in ("true", "1")
        if not (api_key or vertex):
            raise SetupError(
                "Gemini needs GEMINI_API_KEY, or GOOGLE_GENAI_USE_VERTEXAI=true with Google Cloud credentials."
            )
        self._credentials: Any
        self._credentials, project = default_credentials() if vertex and not api_key else (None, None)
        self._trust = httpx.create_ssl_context()
        self._audio_http: aiohttp.ClientSession | None = None
        self._proxy: dict[str, Any] = {}
        # On aiohttp, the SDK sleeps for up to ten seconds after a failed connect.
        self._http = httpx.AsyncClient(
            verify=self._trust, timeout=None, limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECS)
        )
        options = types.HttpOptions(base_url=url, httpx_async_client=self._http, async_client_args=SOCKET_OPTIONS)
        location = project and os.environ.get("GOOGLE_CLOUD_LOCATION")
        self.client = genai.Client(
            api_key=api_key, credentials=self._credentials, project=project, location=location, http_options=options
        )
        self._refreshing = asyncio.Lock()
        self.connections = Tasks("A Gemini Live connection")
        """Live connections are owned here, because they may still be closing after their calls have ended."""

    async def authorize(self) -> None:
        """Refreshes an expired token on a thread. The SDK would do it itself, but would block the event loop."""
        async with self._refreshing:
            if self._credentials and not self._credentials.valid:
                await asyncio.to_thread(self._credentials.refresh, Request())

    @asynccontextmanager
    async def post(self, model: str, method: str, body: dict[str, Any]) -> AsyncIterator[aiohttp.StreamReader]:
        """Makes a request that carries audio. To save CPU, the SDK gives only its address and headers."""
        await self.authorize()
        api = self.client._api_client
        request = api._build_request("post", f"{t_model(api, model)}:{method}", {})
        if self._credentials:
            self._credentials.apply(request.headers)
        if not self._audio_http:
            connector = aiohttp.TCPConnector(ssl=self._trust, limit=0, keepalive_timeout=_KEEP_ALIVE_SECS)
            self._audio_http = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())
            self._proxy = _proxy_options(request.url)
        # A redirect would take the key and the caller's voice to another host.
        async with self._audio_http.post(
            request.url, headers=request.headers, json=body, allow_redirects=False, **self._proxy
        ) as response:
            if response.status != HTTPStatus.OK:
                APIError.raise_error(response.status, {"message": await response.text(errors="replace")}, None)
            yield response.content

    async def close(self) -> None:
        await self.connections.wait()
        await self._http.aclose()
        if self._audio_http:
            await self._audio_http.close()


def _proxy_options(url: str) -> dict[str, Any]:
    """Finds the proxy as Live's socket does. aiohttp's own search skips some, and runs again for each request."""
    address, proxies = urlsplit(url), getproxies()
    if proxy_bypass(address.netloc) or not (named := proxies.get(address.scheme) or proxies.get("all")):
        return {}
    proxy = httpx.Proxy(named if "://" in named else f"http://{named}")
    # The password is kept out of the address, which aiohttp quotes in its errors.
    basic = base64.b64encode(":".join(proxy.auth).encode()).decode() if proxy.auth else None
    return {"proxy": str(proxy.url), "proxy_headers": {"Proxy-Authorization": f"Basic {basic}"} if basic else None}


def live_voice(voice: str | None) -> str:
    """Returns the flow's voice if Gemini has it, and the default voice otherwise."""
    name = (voice or "").rpartition("-")[2].title()
    return name if name in GeminiTTSService.AVAILABLE_VOICES else DEFAULT_VOICE


class GeminiRecognizer(RequestRecognizer):
    """Speech recognition with the Gemini models that do not stream, for which Pipecat has no service."""

    def __init__(self, gemini: Gemini, model: str | None) -> None:
        self._gemini = gemini
        self._model = model or _STT_MODEL

    async def transcribe(self, audio: bytes, sample_rate: int, language: str, vocabulary: tuple[str, ...]) -> str:
        wav = base64.b64encode(Audio(audio, sample_rate).wav(SAMPLE_RATE)).decode()
        parts: list[dict[str, Any]] = [{"inlineData": {"data": wav, "mimeType": "audio/wav"}}]
        config = {}
        # Transcription models return nothing if given an instruction. Other models chat unless they are given one.
        if "transcribe" in self._model:
            hints = {"customVocabulary": vocabulary[:MAX_HINTS]} if vocabulary else {}
            config["audioTranscriptionConfig"] = {"languageCodes": [language], **hints}
        else:
            parts.append({"text": _TRANSCRIBE.format(language)})
        body = {"contents": [{"role": "user", "parts": parts}], "generationConfig": config}
        async with self._gemini.post(self._model, "generateContent", body) as answer:
            reply = Reply.read(await answer.read())
        texts = ((part.audio_transcription or part).text for part in reply.parts if not part.thought)
        return " ".join(filter(None, texts)).strip()


class GeminiVoices(Synthesizer):
    """Replaces Pipecat's service, which loses an error's status and treats truncated speech as complete."""

    def __init__(self, gemini: Gemini, model: str | None) -> None:
        self._gemini = gemini
        self._model = model or _TTS_MODEL

    def identity(self, language: str, voice: str | None) -> str:
        return f"{self._model} {language} {voice or DEFAULT_VOICE}"

    async def synthesize(self, text: str, language: str, voice: str | None) -> AsyncGenerator[Audio, None]:
        named = {"prebuiltVoiceConfig": {"voiceName": voice or DEFAULT_VOICE}}
        config = {"responseModalities": ["AUDIO"], "speechConfig": {"languageCode": language, "voiceConfig": named}}
        body = {"contents": [{"role": "user", "parts": [{"text": text}]}], "generationConfig": config}
        pcm = b""
        # Only a streamed response is raw PCM. Any other is a WAV file.
        async with (
            self._gemini.post(self._model, "streamGenerateContent?alt=sse", body) as answer,
            aclosing(events(answer.iter_any())) as stream,
        ):
            async for event in stream:
                reply = Reply.read(event)
                pcm += b"".join(part.inline_data.data for part in reply.parts)
                if whole := len(pcm) // 2 * 2:
                    yield Audio(pcm[:whole], VOICE_RATE)
                    pcm = pcm[whole:]
                reply.check_whole()


class GeminiText:
    """Replaces Pipecat's service, which treats a reply that a filter cut short as complete."""

    def __init__(self, gemini: Gemini, model: str | None) -> None:
        self._models = gemini.client.aio.models
        self._model = model or _TEXT_MODEL
        self._adapter = GeminiLLMAdapter()

    async def complete(self, prompt: Prompt) -> AsyncGenerator[str | FunctionCall, None]:
        given: Any = await self._adapter.get_llm_invocation_params(prompt.context())
        config = types.GenerateContentConfig(
            system_instruction=prompt.instruction,
            tools=given["tools"] or None,
            max_output_tokens=_MAX_TOKENS,
            thinking_config=_least_thinking(self._model),
        )
        chunks = await self._models.generate_content_stream(
            model=self._model, contents=given["messages"], config=config
        )
        async with aclosing(_parts(chunks)) as parts:
            async for part in parts:
                if part.function_call:
                    yield FunctionCall(part.function_call.name or "", part.function_call.args or {})
                elif part.text and not part.thought:
                    yield part.text


def _least_thinking(model: str) -> types.ThinkingConfig | None:
    """Returns the lowest thinking level that the model accepts, since a caller cannot wait for more."""
    found = re.search(r"gemini-(\d+(?:\.\d+)?)-", model)
    version, pro = float(found[1]) if found else 0, "-pro" in model
    if version >= 3:
        level = types.ThinkingLevel.LOW if pro or version >= 3.7 else types.ThinkingLevel.MINIMAL
        return types.ThinkingConfig(thinking_level=level)
    return types.ThinkingConfig(thinking_budget=128 if pro else 0) if version >= 2.5 else None


async def _parts(chunks: Any) -> AsyncGenerator[types.Part, None]:
    async with aclosing(chunks):
        async for chunk in chunks:
            for part in chunk.parts or []:
                yield part
            blocked = chunk.prompt_feedback and chunk.prompt_feedback.block_reason
            finished = chunk.candidates[0].finish_reason if chunk.candidates else None
            check_whole(blocked.value if blocked else None, finished.value if finished else None)
