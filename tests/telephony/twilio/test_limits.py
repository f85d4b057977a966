"""Sockets that send too much, too little or too late, and a server with no room."""

import asyncio
import audioop
import base64
import json
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from bot.calls.switchboard import Switchboard
from processors.microphone import MicrophoneGate
from telephony.twilio import leg, media_socket, streams
from tests.flow_files import flow_of, leave, menu
from tests.servers import in_process
from tests.standins.twilio import open_socket, start_message

FLOW = flow_of(menu("top", "Press one.", {"1": "end"}), leave("end", "Done."))


def media(size):
    payload = base64.b64encode(b"\xff" * size).decode()
    return json.dumps({"event": "media", "media": {"track": "inbound", "payload": payload}})


EXCESSES = [
    ("oversized message", [media(60_000)]),
    ("too many messages", [media(160)] * 4000),
    ("too many messages", [media(40_000)] * 50),
    ("too many keys", ['{"event": "dtmf", "dtmf": {"digit": "A"}}'] * 1001),
    *(("malformed message", [each]) for each in ("{", "[]", b"\xff", '{"event": "media", "media": 1}')),
    ("malformed message", [media(160), media(160).replace("//", "!", 1)]),
]


async def send_all(socket, messages):
    with suppress(ConnectionClosed):
        for message in messages:
            await socket.send(message)


async def closed_with(socket):
    await asyncio.wait_for(socket.wait_closed(), 10)
    return socket.close_code, socket.close_reason


async def finishes(call):
    await call.until(lambda: call.heard)
    await call.press("1")
    await call.ended()
    assert call.heard == ["Press one.", "Done."]


async def was_told(server, call, cause):
    await call.ended()
    assert "technical problem" in call.verbs_named("Say")[0].text
    assert f"[FAULT: KIND=LineLost, CAUSE={cause}]" in await server.tags(call)


async def test_a_stream_or_a_fork_that_drops_or_passes_a_limit_ends_alone_and_says_why(tmp_path):
    async def on_a_call(cause, messages):
        async with server.call() as call:
            await call.hears("Press one.")
            await send_all(call.socket, messages)
            await was_told(server, call, cause)
        assert call.closed_with == (1008, cause)

    async def on_a_fork(cause, messages):
        async with open_socket(server.url, "/twilio/fork") as fork:
            await send_all(fork, [start_message("CA1", {}), *messages])
            assert await closed_with(fork) == (1008, cause)

    async def dropped():
        async with server.call() as call:
            await call.hears("Press one.")
            call.socket.transport.abort()
            await was_told(server, call, "closed with 1005")

    async with in_process(tmp_path, FLOW) as server, server.call() as bystander:
        await asyncio.gather(dropped(), *(send(*excess) for excess in EXCESSES for send in (on_a_call, on_a_fork)))
        await send_all(bystander.socket, [media(160)] * 1000)  # twenty seconds that the network held up
        await bystander.socket.send('{"event": "added-later"}')
        await bystander.press("A")
        await finishes(bystander)


async def test_sockets_that_never_start_or_go_silent_are_closed_and_keep_no_caller_out(tmp_path, monkeypatch):
    monkeypatch.setattr(media_socket, "_START_SECS", 1.5)
    monkeypatch.setattr(leg, "_IDLE_SECS", 1.5)
    monkeypatch.setattr(streams, "_FORK_IDLE_SECS", 1.5)
    async with (
        in_process(tmp_path, FLOW, max_calls=3) as server,
        open_socket(server.url, "/twilio/stream") as idle_stream,
        open_socket(server.url, "/twilio/fork") as idle_fork,
        server.call() as bystander,
        server.call() as silent,
        open_socket(server.url, "/twilio/fork") as fork,
    ):
        silent.sends_audio = False
        await fork.send(start_message("CA1", {}))
        await was_told(server, silent, "no messages")
        assert silent.closed_with == await closed_with(fork) == (1008, "no messages")
        assert await closed_with(idle_stream) == await closed_with(idle_fork) == (1008, "no valid start message")
        await finishes(bystander)


async def test_audio_keeps_its_order_whatever_is_sent_between_and_however_it_is_framed(tmp_path, monkeypatch):
    def numbered(number):
        audio = {"track": "inbound", "payload": base64.b64encode(bytes([number]) * 256).decode()}
        event_last = {"sequenceNumber": str(number), "media": audio, "event": "media"}
        text = json.dumps({"event": "media", "media": audio} if number % 5 else event_last)
        return text if number % 7 else [text[:100], text[100:]]  # A list goes as fragments.

    heard = []
    monkeypatch.setattr(MicrophoneGate, "hear", lambda _, audio: heard.append(audioop.lin2ulaw(audio, 2)[0]))
    async with in_process(tmp_path, FLOW) as server, server.call() as call:
        call.sends_audio = False
        await call.hears("Press one.")
        await send_all(call.socket, [media(256)])
        for number in range(100):
            await send_all(call.socket, [numbered(number), *['{"event": "added-later"}'] * (number % 3 == 0)])
            await asyncio.sleep(0.002 * (number % 4 == 0))
        await finishes(call)
    assert heard[-99:] in (list(range(99)), list(range(1, 100)))  # Hiss from before may leave part of a window over.


async def test_a_full_server_refuses_sockets_and_has_twilio_read_a_long_line_whole(tmp_path):
    words = "지금은 통화량이 많습니다. " * 49 + "감사합니다."
    flow = flow_of(menu("top", "Press one.", {"1": "end"}), leave("end", words), on_error="end")
    async with (
        in_process(tmp_path, flow, max_calls=1) as server,
        open_socket(server.url, "/twilio/fork") as late,
        server.call() as call,
    ):
        await call.until(lambda: call.played)
        for path in ("/twilio/stream", "/twilio/fork"):
            with pytest.raises(InvalidStatus, match="503"):
                await open_socket(server.url, path)
        await late.send(start_message("CA1", {}))
        assert await closed_with(late) == (1008, "no room")
        async with server.call() as overflow:
            await overflow.ended()
    assert " ".join(say.text for say in overflow.verbs_named("Say")) == words


async def test_the_flow_that_the_url_names_survives_a_replica_with_no_room(tmp_path, monkeypatch):
    usual, named = (
        flow_of(leave("end", "Usual."), business={"numbers": "+12025550199"}),
        flow_of(leave("end", "Named.")),
    )
    async with in_process(tmp_path, usual, named) as server:
        call = server.call()
        call.first_webhook = "/twilio/voice?flow=flow1"
        monkeypatch.setattr(Switchboard, "accepting", property(lambda _: len(call.verbs) != 1))
        async with call:
            await call.ended()
    assert len(call.verbs_named("Connect")) == 2 and call.heard == ["Named."]
