"""The Gemini requests that callwarden makes without the SDK must be those that the SDK would make."""

import asyncio
import base64
import json
from contextlib import aclosing, asynccontextmanager, suppress

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from google.genai import types
from google.genai.errors import APIError, ServerError

from bot.errors import ProviderError
from bot.providers.vendors.gemini import Gemini, GeminiRecognizer, GeminiVoices
from bot.providers.vendors.gemini_messages import LiveMessage, Reply, events
from processors.clip import Audio
from processors.failures import status_of
from tests.standins import tls
from tests.standins.google_cloud import service_account
from tests.standins.providers import KEY, pieces

STT, TTS = "gemini-3.5-transcribe", "gemini-3.8-flash-lite-tts"


@asynccontextmanager
async def client(key, url=None):
    gemini = await asyncio.to_thread(Gemini, key, url)
    try:
        yield gemini
    finally:
        await gemini.close()


async def spoken(gemini, text):
    return b"".join([each.samples async for each in GeminiVoices(gemini, TTS).synthesize(text, "ko-KR", "Puck")])


async def ask_through_the_sdk(gemini, audio):
    models = gemini.client.aio.models
    voice = {"language_code": "ko-KR", "voice_config": {"prebuilt_voice_config": {"voice_name": "Puck"}}}
    config = types.GenerateContentConfig(response_modalities=["AUDIO"], speech_config=voice)
    async for _ in await models.generate_content_stream(model=TTS, contents="주차", config=config):
        pass
    part = types.Part.from_bytes(data=Audio(audio, 24_000).wav(16_000), mime_type="audio/wav")
    hints = {"language_codes": ["ko-KR"], "custom_vocabulary": ["예약"]}
    await models.generate_content(model=STT, contents=part, config={"audio_transcription_config": hints})


@pytest.mark.parametrize("vertex", [False, True])
async def test_speech_and_transcription_are_asked_for_as_the_sdk_asks(provider, monkeypatch, tmp_path, vertex):
    async with provider("respeak") as standin:
        if vertex:
            monkeypatch.delenv("GEMINI_API_KEY")
            monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", service_account(tmp_path, standin.url + "/token"))
            monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
            monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "us")
            monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "payer")
            monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", standin.url)
            monkeypatch.setenv("REQUESTS_CA_BUNDLE", tls.trusted(tmp_path))
        asked, admit = [], standin.admit

        async def note(request, stage, body, key):
            headers = ("authorization", "x-goog-api-key", "x-goog-user-project", "content-type")
            asked.append((request.path_qs, [request.headers.get(name) for name in headers], json.dumps(body)))
            await admit(request, stage, body, key)

        standin.admit = note
        async with client(None if vertex else KEY) as gemini:
            audio = await spoken(gemini, "주차")
            assert await GeminiRecognizer(gemini, STT).transcribe(audio, 24_000, "ko-KR", ("예약",)) == "주차"
            await ask_through_the_sdk(gemini, audio)

    def comparable(path, headers, body):
        """The resampler dithers, so two copies of the same audio are alike only in length."""
        read = json.loads(body, object_hook=lambda each: each | {"data": len(each["data"])} if "data" in each else each)
        return path, headers, read

    assert [comparable(*each) for each in asked[:2]] == [comparable(*each) for each in asked[2:]]
    assert ("/projects/clinic/locations/us/" in asked[0][0]) == ("payer" in asked[0][1]) == vertex


@pytest.mark.parametrize("name", ["HTTPS_PROXY", "ALL_PROXY"])
async def test_a_hospitals_proxy_is_used(provider, monkeypatch, name):
    tunnels = []

    async def copy(source, sink):
        with suppress(ConnectionError):
            while data := await source.read(65536):
                sink.write(data)
        sink.close()

    async def tunnel(reader, writer):
        request = await reader.readuntil(b"\r\n\r\n")
        if base64.b64encode(b"clinic:p@ss") not in request:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return writer.close()
        tunnels.append(target := request.split()[1].decode())
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", target.split(":")[1])
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    async with provider("respeak") as standin, await asyncio.start_server(tunnel, "127.0.0.1") as proxy:
        for each in ("no_proxy", "https_proxy", "all_proxy"):
            monkeypatch.delenv(each, raising=False)
            monkeypatch.delenv(each.upper(), raising=False)
        address = f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        monkeypatch.setenv(name, f"http://clinic:p%40ss@{address}")
        async with client(KEY) as gemini:
            assert standin.tones.read(await spoken(gemini, "Hello"), 24_000) == "Hello"
        monkeypatch.setenv(name, f"http://clinic:mistyped@{address}")
        async with client(KEY) as gemini:
            with pytest.raises(Exception, match="407") as refused:
                await spoken(gemini, "Hello")
    assert "mistyped" not in str(refused.value)
    assert tunnels == [standin.url.removeprefix("https://")]


async def replies(stream, size):
    async def chunks():
        for chunk in pieces(stream.encode(), size):
            yield chunk

    async with aclosing(events(chunks())) as read:
        return [Reply.read(event) async for event in read]


@pytest.mark.parametrize("size", [1, 7, 10_000])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_a_stream_is_read_whole_however_it_is_cut(size, newline):
    def event(encode):
        part = {"inlineData": {"data": encode(b"\xfb\xff\xfe\x01").decode()}, "addedLater": 1, "thought": None}
        return f"data: {json.dumps({'candidates': [{'content': {'parts': [part]}}], 'usageMetadata': {}})}"

    stream = f": still here\n\n{event(base64.b64encode)}\n\nevent: message\n{event(base64.urlsafe_b64encode)}\n"
    read = await replies(stream.replace("\n", newline), size)
    assert [part.inline_data.data for reply in read for part in reply.parts] == [b"\xfb\xff\xfe\x01"] * 2


async def test_an_error_in_place_of_a_reply_is_raised_with_its_status():
    error = json.dumps({"error": {"code": 503, "message": "Overloaded"}}, indent=2)
    with pytest.raises(ServerError, match="503"):
        await replies(f"data: {{}}\r\n\r\n{error}\n", 5)
    with pytest.raises(ServerError, match="503"):
        LiveMessage.read(error.encode())
    with pytest.raises(ServerError, match="503"):
        LiveMessage.read(b'{"code": 503, "message": "Overloaded"}')
    with pytest.raises(ProviderError, match="blocked: OTHER"):
        Reply.read(b'{"promptFeedback": {"blockReason": "OTHER"}}').check_whole()


@pytest.mark.parametrize("status", [307, 403, 503])
async def test_a_gateways_status_is_kept_and_its_redirect_is_not_followed(status):
    asked = []

    async def answer(request):
        asked.append(request.path)
        return web.Response(status=status, text="No", content_type="application/json", headers={"Location": "/there"})

    async with RawTestServer(answer) as gateway, client(KEY, str(gateway.make_url("/"))) as gemini:
        with pytest.raises(APIError) as refused:
            await spoken(gemini, "Hello")
    assert status_of(refused.value) == status and len(asked) == 1
