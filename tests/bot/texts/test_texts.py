"""From a booking to the provider's request, with time passed in."""

import asyncio
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

import httpx
import pytest

from bot.metrics import Metrics
from bot.settings import Settings
from bot.storage import texts
from bot.texts.sender import TextSender
from flows import events as ev
from tests.flow_files import hospital
from tests.standins import solapi as provider
from tests.standins.twilio import AUTH_TOKEN
from tests.standins.twilio_rest import TwilioRest

MOBILE = "+821012345678"
BOOKING = ("내일 오전 10시 김민수 교수 초진 예약하고 싶어요", "홍길동", "850312#")
PROMISE = "확인 문자를 보내 드리겠습니다."


@pytest.fixture
def dial(ring):
    ids = count()

    def call(caller=MOBILE, takes_texts=True, trial=False, **config):
        flow, at = hospital("ko", texts={"confirmations": True, **config}), datetime(2027, 3, 2, 1, tzinfo=UTC)
        return ring(flow, at=at, caller=caller, call_id=f"c{next(ids)}", takes_texts=takes_texts, trial=trial)

    return call


@pytest.fixture
def metrics():
    return Metrics()


@pytest.fixture
async def work(database, metrics):
    """Runs the sender at each of so many minutes from now, and returns the first call's messages."""
    async with httpx.AsyncClient(verify=False) as client:

        async def at(vendor, *minutes):
            await asyncio.sleep(0.05)
            settings = Settings(twilio_auth_token=AUTH_TOKEN, public_url="http://127.0.0.1", **vendor.settings)
            for each in minutes:
                await TextSender(settings, database, client, metrics).work(datetime.now(UTC) + timedelta(minutes=each))
            return [(each["status"], each["cause"]) for each in await texts.TextOutbox(database).of_call("c0")]

        yield at


@pytest.fixture
async def solapi():
    async with provider.Solapi().running() as running:
        yield running


@pytest.mark.parametrize("database", ["sqlite", "postgres"], indirect=True)
async def test_an_outage_loses_nothing_and_keeps_the_order(dial, work, solapi):
    call, solapi.has_balance = dial(), False
    assert PROMISE in await call.tell(*BOOKING, "네")
    await call.tell("그 예약 취소해 주세요", "네")

    assert await work(solapi, 0, 10, 600) == [("waiting", "Solapi 1030"), ("waiting", None)]
    solapi.has_balance = True
    assert await work(solapi, 610, 620, 630) == [("delivered", None)] * 2
    booked, cancelled = (each["text"] for each in solapi.messages.values())
    assert (
        booked == "[예시 병원] 홍길동 님, 3월 3일 수요일 오전 10시 김민수 교수 진료 예약되었습니다."
        and "취소" in cancelled
    )


@pytest.mark.parametrize(("template", "kind"), [("KA01TP-booked", "ATA"), ("KA01TP-unapproved", "LMS")])
async def test_a_kakaotalk_notice_or_else_a_text(dial, work, solapi, template, kind):
    await dial(kakao_channel=provider.CHANNEL, kakao_templates={"book": template}).tell(*BOOKING, "네")

    assert await work(solapi, 0) == [("sent", None)]
    (message,) = solapi.messages.values()
    assert (message["to"], message["type"]) == ("01012345678", kind) and "3월 3일 수요일 오전 10시" in message["text"]


async def test_a_message_that_does_not_arrive_says_why(dial, work, solapi):
    solapi.final_code = "3043"
    await dial().tell(*BOOKING, "네")

    assert await work(solapi, 0, 1, 2) == [("failed", "Solapi 3043")] and len(solapi.messages) == 1


@pytest.mark.parametrize(
    ("refuses", "delivers", "result"),
    [
        ((503, 20503), "delivered", ("waiting", "HTTP 503")),
        ((400, 21614), "delivered", ("failed", "Twilio 21614")),
        (None, "undelivered", ("failed", "Twilio 30003")),
        (None, "sent", ("sent", None)),
    ],
)
async def test_twilios_answers(dial, work, refuses, delivers, result):
    await dial().tell(*BOOKING, "네")
    async with TwilioRest(None).running() as twilio:
        twilio.refuses, twilio.delivers = refuses, delivers
        assert await work(twilio, 0, 10, 20) == [result] and len(twilio.messages) == (not refuses)


async def test_a_number_that_takes_no_text_is_promised_none(dial, work, solapi):
    heard = await dial("+82223456789", takes_texts=False).tell(*BOOKING, "네")

    assert "예약되었습니다" in heard and PROMISE not in heard and await work(solapi, 0) == []


async def test_a_test_call_texts_nobody(dial, work, solapi):
    await dial(trial=True).tell(*BOOKING, "네")

    assert await work(solapi, 0) == [("rehearsal", None)] and not solapi.messages


async def test_a_caller_who_hangs_up_during_the_write_still_gets_the_text(dial, work, solapi):
    call = dial()
    await call.tell(*BOOKING)
    await call.press("1").send(ev.CallerHungUp()).work()

    assert await work(solapi, 0) == [("sent", None)]


async def test_a_message_that_was_taken_from_an_empty_account_is_sent_again(dial, work, solapi):
    solapi.final_code = "2230"
    await dial().tell(*BOOKING, "네")

    assert await work(solapi, 0, 1) == [("waiting", "Solapi 2230")]
    solapi.final_code = "4000"
    assert await work(solapi, 10, 11) == [("delivered", None)]


async def test_a_message_that_waited_three_days_is_given_up_and_counted_once(dial, work, solapi, metrics):
    solapi.has_balance = False
    await dial().tell(*BOOKING, "네")

    assert await work(solapi, 0, 71 * 60) == [("waiting", "Solapi 1030")]
    assert await work(solapi, 73 * 60, 99 * 60) == [("failed", "Solapi 1030")]
    assert metrics.registry.get_sample_value("callwarden_texts_total", {"status": "failed"}) == 1


async def test_a_character_that_korean_carriers_refuse_does_not_cost_the_message(ring, work, solapi):
    flow = hospital("ko")
    flow["business_data"]["name"] = "Café\u00a0\u2014 똠 의원😊"
    await ring(flow, at=datetime(2027, 3, 2, 1, tzinfo=UTC), caller=MOBILE, call_id="c0", takes_texts=True).tell(
        *BOOKING, "네"
    )

    assert await work(solapi, 0) == [("sent", None)]
    assert next(iter(solapi.messages.values()))["text"].startswith("[Cafe - ? 의원] ")


async def test_another_sender_can_be_set(dial, work):
    await dial().tell(*BOOKING, "네")
    async with TwilioRest(None).running() as twilio:
        await work(SimpleNamespace(settings=twilio.settings | {"text_from": "+1 202 555 0199"}), 0)
        assert twilio.messages[0]["From"] == "+12025550199"
