"""Streaming providers by name: Pipecat's own services, against stand-ins."""

import asyncio
import ssl
from contextlib import AsyncExitStack
from types import SimpleNamespace

import certifi
import pytest

from bot.errors import SetupError
from tests.bot.providers.reception import AGAIN, OPENING, TRANSFERRING, books, one_turn, reception, receptionist
from tests.flow_files import agent, flow_of, menu
from tests.servers import in_process
from tests.standins import tls
from tests.standins.cartesia import Cartesia
from tests.standins.deepgram import Deepgram
from tests.standins.elevenlabs import ElevenLabs
from tests.standins.gemini import Gemini
from tests.standins.providers import KEY
from tests.standins.script import Script
from tests.standins.soniox import Soniox

VENDORS = {"deepgram": Deepgram, "soniox": Soniox, "gemini": Gemini, "cartesia": Cartesia, "elevenlabs": ElevenLabs}
RECOGNIZERS, VOICES = ["deepgram", "soniox", "gemini"], ["cartesia", "elevenlabs"]


@pytest.fixture
async def streaming(provider, serve, monkeypatch, tmp_path):
    """Gives the server and each named vendor's stand-in. The model, and any stage that is not named, is OpenAI's."""
    async with AsyncExitStack() as stack:

        async def start(flow, script, **stages):
            openai, standins = await stack.enter_async_context(provider("openai", script)), []
            monkeypatch.setenv("SSL_CERT_FILE", tls.trusted(tmp_path))
            for stage, names in stages.items():
                own = [VENDORS[name](openai.tones, None) for name in names.split(",")]
                for name, standin in zip(names.split(","), own, strict=True):
                    await stack.enter_async_context(
                        standin.running() if name == "gemini" else standin.running(tls=True)
                    )
                    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
                monkeypatch.setenv(f"CALLWARDEN_{stage.upper()}", names)
                monkeypatch.setenv(f"CALLWARDEN_{stage.upper()}_URL", ",".join(each.url for each in own))
                standins += own
            return await stack.enter_async_context(serve(openai, flow)), *standins

        yield start


def echoing(*texts):
    return Script(*((f"^{text}$", f"{text}.") for text in texts))


@pytest.mark.parametrize(("stt", "tts"), [("deepgram", "cartesia"), ("soniox", "elevenlabs")])
async def test_a_whole_booking(streaming, stt, tts):
    server, recognizer, voice = await streaming(reception(), receptionist(), stt=stt, tts=tts)
    await books(server)
    (stream,) = recognizer.streams
    assert stream.language.startswith("en") and stream.hints[:2] == ["appointment", "parking"]
    assert {"yes", "Tuesday"} <= set(stream.hints)
    assert {language for _, _, language in voice.spoken} == {"en"}
    assert len(voice.streams) <= 3, "those that made the fixed lines are used again"
    await asyncio.sleep(0.3)
    assert stream.closed
    if stt == "deepgram":
        assert recognizer.asked("stt")[0]["mip_opt_out"] == "true"


@pytest.mark.parametrize("stt", RECOGNIZERS)
async def test_a_new_call_does_not_read_the_trusted_certificates_again(streaming, monkeypatch, stt):
    server, standin = await streaming(reception(), echoing("hello"), stt=stt)
    read = []
    for calls in (1, 2):
        async with server.call() as call:
            await call.hears(OPENING)
            await call.say("hello")
            await call.hears("hello.")
        assert len(standin.streams) == calls
        for name in ("load_verify_locations", "set_default_verify_paths"):
            monkeypatch.setattr(ssl.SSLContext, name, lambda *_, name=name, **__: read.append(name))
    assert not read


async def test_a_server_whose_certificate_is_not_trusted_is_sent_nothing(streaming, monkeypatch):
    server, standin = await streaming(reception(), echoing("hello"), stt="soniox")
    monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
    async with server.call() as call:
        await call.hears(OPENING)
        await call.say("hello")
        await call.until(lambda: len(call.heard) > 1)
    assert not standin.requests and "hello." not in call.heard


@pytest.mark.parametrize("stt", RECOGNIZERS)
async def test_it_connects_during_the_opening_and_is_sent_only_what_the_microphone_allows(streaming, stt):
    opening = "Hello there. " * 20
    flow = flow_of(menu("menu", "Press 1.", {"1": "a"}), agent("a"), agents={"a": {"opening": opening}})
    server, standin = await streaming(flow, echoing("010 2345"), stt=stt)
    async with server.call() as call:
        await call.say("in the menu")
        await asyncio.sleep(0.9)
        assert not standin.streams
        await call.press("1")
        await call.say("over the opening", secs=0.15)
        await call.until(lambda: standin.streams, 1)
        assert opening.strip() not in call.heard
        await call.hears("Hello there.")
        await asyncio.sleep(1)
        assert not standin.streams[0].audio
        first, second = (call.tones.audio(text, secs=0.6) for text in ("010", "2345"))
        await call.speak(first + bytes(2 * 4_800) + second)
        assert standin.streams[0].audio, "it is sent while the caller speaks"
        await call.hears("010 2345.")
    (stream,) = standin.streams
    assert call.tones.read(bytes(stream.audio), stream.rate) == "010 2345"


@pytest.mark.parametrize("stt", RECOGNIZERS)
async def test_no_word_is_lost_to_a_drop_or_an_idle_close(streaming, stt):
    server, standin = await streaming(reception(), echoing("idle", "closed", "aborted", "early and late"), stt=stt)
    async with server.call() as call:
        await call.hears(OPENING)
        await call.until(lambda: standin.streams)
        usual, standin.idle_secs = standin.idle_secs, 0.1
        await call.until(lambda: standin.streams[0].closed)
        standin.idle_secs = usual
        await call.say("idle")
        await call.hears("idle.")

        await standin.streams[-1].drop(1000)  # which Pipecat's Deepgram service does not report
        await call.say("closed")
        await call.hears("closed.")

        speaking = asyncio.create_task(call.say("aborted", secs=1))
        await asyncio.sleep(0.6)
        await standin.streams[-1].drop()
        await speaking
        await call.hears("aborted.")

        await call.say("early and")
        await asyncio.sleep(0.4)
        await standin.streams[-1].drop(1001)
        await call.say("late", secs=0.6)
        await call.hears("early and late.")
    assert call.heard == [OPENING, "idle.", "closed.", "aborted.", "early and late."]


@pytest.mark.parametrize("stt", RECOGNIZERS)
async def test_a_change_of_language_gets_a_connection_in_that_language(streaming, stt):
    agents = {"a": {"opening": OPENING}, "b": {"opening": "말씀하세요."}}
    nodes = agent("a", dtmf_options={"2": {"next": "b"}}), agent("b", language="ko-KR")
    server, standin = await streaming(flow_of(*nodes, agents=agents), echoing("hello", "여보세요"), stt=stt)
    async with server.call() as call:
        await call.hears(OPENING)
        await call.say("hello")
        await call.hears("hello.")
        await call.press("2")
        await call.hears("말씀하세요.")
        await call.say("여보세요")
        await call.hears("여보세요.")
        heard = [
            (each.language[:2], call.tones.read(bytes(each.audio), each.rate), each.closed) for each in standin.streams
        ]
    assert heard == [("en", "hello", True), ("ko", "여보세요", False)]


async def test_an_urgent_phrase_is_heard_behind_a_closed_microphone(streaming):
    triggers = {"emergency": {"urgent": True, "phrases": ["chest pain"], "message": "Call 911.", "next": "end"}}
    flow = flow_of(menu("menu", "Press 1.", {"1": "end"}), {"id": "end", "type": "exit"}, triggers=triggers)
    server, _ = await streaming(flow, Script(), stt="soniox")
    async with server.call() as call:
        await call.hears("Press 1.")
        await call.say("I have chest pain")
        await call.hears("Call nine one one.")


@pytest.mark.parametrize(("stt", "answers", "secs"), [("deepgram", 1, 1.6), ("soniox", 1, 1.6), ("deepgram", 0, 3)])
async def test_noise_holds_a_reply_up_only_briefly(streaming, stt, answers, secs):
    long = "Well " + "then " * 60 + "yes."
    server, standin = await streaming(reception(), Script(("explain", long)), stt=stt)
    standin.answers_empty_finalize = answers
    async with server.call() as call:
        await call.hears(OPENING)
        await call.say("explain")
        await call.until(lambda: len(call.played) == 2)
        began_at = await call.say("")
        await call.hears(long)
    assert call.heard == [OPENING, long] and call.played[-1].began_at - began_at < secs


async def test_half_an_answer_before_an_error_is_not_taken_for_the_whole(streaming):
    server, soniox = await streaming(reception(), echoing("cancel nothing"), stt="soniox")
    soniox.breaks_off = True
    call = await one_turn(server, "cancel nothing", "cancel nothing.")
    assert call.heard == [OPENING, "cancel nothing."] and len(soniox.streams) == 2


async def test_a_recognizer_that_has_gone_deaf_is_not_taken_for_a_silent_caller(streaming):
    server, deaf, second = await streaming(reception(), echoing("one", "two"), stt="deepgram,soniox")
    async with server.call() as call:
        await call.hears(OPENING)
        await call.until(lambda: deaf.streams)
        deaf.down["stt"] = "hang"
        for said in ("one", "two"):
            await call.say(said)
            await call.hears(f"{said}.")
        second.down["stt"] = deaf.down["stt"] = 503
        await call.say("three")
        await call.hears(AGAIN)
        await call.say("three")
        await call.hears(TRANSFERRING)


async def test_a_caller_whose_only_recognizer_has_gone_deaf_reaches_a_person(streaming):
    server, deaf = await streaming(reception(silence={"timeout_secs": 2, "strikes": 2}), Script(), stt="deepgram")
    deaf.tones = SimpleNamespace(read=lambda *_: "")
    call = await one_turn(server, "hello", TRANSFERRING, secs=1.2)
    assert call.heard == [OPENING, "Are you still there?", OPENING, TRANSFERRING]


async def test_an_outage_that_ends_before_the_caller_does_loses_nothing(streaming):
    server, standin = await streaming(reception(), echoing("long"), stt="deepgram")
    standin.down["stt"] = 503
    async with server.call() as call:
        await call.hears(OPENING)
        await call.say("long", secs=2.5)
        standin.down.clear()
        await call.hears("long.")
    assert call.heard == [OPENING, "long."]


@pytest.mark.parametrize("tts", VOICES)
async def test_a_sentence_whose_connection_breaks_is_said_again_whole(streaming, tts):
    sentence = "It is free " + "all day " * 10 + "long."
    server, standin = await streaming(reception(), Script(("parking", sentence)), tts=tts)
    for stream in standin.streams:
        await stream.drop(1000)
    standin.cuts_speech.add(sentence)
    async with server.call() as call:
        await call.hears(OPENING)
        await call.say("parking")
        await call.hears(sentence)
    assert [text for text, _, _ in standin.spoken].count(sentence) == 2
    assert len(call.played[-1].ulaw) >= 8000 * call.tones.length_secs(sentence)


async def test_the_flows_voice_is_the_first_providers_and_the_second_has_its_own(streaming, monkeypatch):
    own, spare = "11111111-2222-4333-8444-555555555555", "a" * 20
    monkeypatch.setenv("CALLWARDEN_TTS_VOICE", f",{spare}")
    server, first, second = await streaming(reception(voice=own), receptionist(), tts="cartesia,elevenlabs")
    first.down["tts"] = 503
    assert (await one_turn(server, "parking", "It is free.")).heard == [OPENING, "It is free."]
    assert {voice for _, voice, _ in first.spoken} == {own} and second.spoken == [("It is free.", spare, "en")]


@pytest.mark.parametrize(
    ("stage", "name"), [("stt", "deepgram"), ("stt", "soniox"), ("tts", "cartesia"), ("tts", "elevenlabs")]
)
async def test_a_missing_key_is_named(tmp_path, stage, name):
    with pytest.raises(SetupError, match=f"Set {name.upper()}_API_KEY"):
        async with in_process(tmp_path, reception(), **{stage: name}):
            pass
