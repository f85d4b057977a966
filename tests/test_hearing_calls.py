"""Real-time calls with the real Silero, on lines with echo and other voices, to a stand-in model."""

import asyncio

import pytest

from bot.providers.stt.whisper import Whisper
from flows.languages import ENGLISH
from flows.meanings import Expected
from flows.recognition.answers import judge
from tests.flow_files import agent, flow_of, leave, say
from tests.recordings import human, recording
from tests.servers import as_program
from tests.standins.acoustics import RATE, Echo, at_level, pink_noise, silence

pytestmark = pytest.mark.speech
NOTICE = "If you have chest pain, this is an emergency. Please hang up and call an ambulance."
FACT = "You can park for free for two hours in the garage under the building, and the entrance is at the side."


def flow():
    alarm = {"urgent": True, "detect": ["medical_emergency"], "phrases": ["emergency"], "next": "alarm"}
    return flow_of(
        say("notice", NOTICE, "info", protected=True),
        agent("info"),
        leave("alarm", "Dial nine one one."),
        agents={"info": {"opening": "What would you like to know?", "tools": ["business_facts"]}},
        business={"facts": [{"topic": "parking", "phrases": ["park"], "answer": FACT}]},
        triggers={"alarm": alarm},
    )


@pytest.fixture(scope="module")
def server(speech_models, tmp_path_factory):
    with as_program(tmp_path_factory.mktemp("hearing"), flow(), CALLWARDEN_TTS_WAIT_SECS="30") as server:
        yield server


def rows(server, call, kind):
    query = f"SELECT json_extract(data, '$.text') FROM trail WHERE call_id = '{call.call_id}' AND kind = '{kind}'"
    return [text for (text,) in server.rows(query)]


async def test_on_a_speakerphone_our_notice_sets_nothing_off_and_a_reply_is_heard_whole(server):
    async with server.call() as call:
        call.impairments = [Echo(0.4, loss_db=10)]
        await call.until(lambda: len(call.marked) == 2)
        await asyncio.sleep(1)
        await call.speak(at_level(recording("en/parking")))
        await call.until(lambda: len(call.marked) >= 4, 60)
        await asyncio.sleep(1.5)
    tags = await server.tags(call)
    assert not any("TRIGGER" in tag for tag in tags)
    assert len(rows(server, call, "CallerSaid")) == 1 and all(each.whole for each in call.played)


async def test_an_emergency_is_heard_over_the_echo_of_our_notice(server):
    async with server.call() as call:
        call.impairments = [Echo(0.25, loss_db=15)]
        await call.until(lambda: call.played)
        await asyncio.sleep(2.5)
        await call.speak(at_level(recording("en/emergency")))
        await call.ended()
    assert "[TRIGGER: NAME=alarm]" in await server.tags(call)


@pytest.fixture(scope="module")
def hear(speech_models):
    whisper = Whisper(["en"])

    async def draft(sound, expected):
        return await whisper.recognize(silence(0.3) + at_level(sound) + silence(0.13), RATE, "en", (), expected)

    return draft


async def test_whisper_leans_to_a_number_only_when_one_is_expected(hear, asterisk_sounds):
    bye = human("goodbye")[-2 * int(RATE * 0.62) :]
    texts = [(await hear(human(name), Expected("time"))).text for name in ("digits/5", "digits/8", "vm-no")]
    assert [text.lower().strip(".") for text in texts] == ["five", "eight", "no"]
    assert "five" not in (await hear(bye, Expected())).text.lower()


@pytest.mark.parametrize("secs", [0.2, 0.5, 0.9])
async def test_noise_is_never_a_yes(hear, secs):
    draft = await hear(pink_noise()[: 2 * int(RATE * secs)], Expected("yes_or_no"))
    assert draft.doubtful or not judge(draft.text, ENGLISH).consents
