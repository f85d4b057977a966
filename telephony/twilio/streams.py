"""The sockets that Twilio opens: a call's stream, and the one-way fork of a call that staff are taking."""

import audioop
import re
from collections.abc import Mapping
from typing import cast

from fastapi import APIRouter, Response, WebSocket
from loguru import logger

from flows.events import LineLost, TransferFailed, TransferFailure
from flows.outbound import Answerer
from flows.session.data import DialInfo
from telephony.carrier import CarrierContext
from telephony.headers import caller_variables
from telephony.twilio import messages
from telephony.twilio.leg import TwilioLeg
from telephony.twilio.media_socket import MediaSocket
from telephony.twilio.signature import Signature
from telephony.twilio.tickets import Tickets

HEADER_PREFIX = "SipHeader_"
CALL_ID = r"^[A-Za-z0-9_-]{1,100}$"
_NEW, _RETURNING = "/twilio/stream", "/twilio/stream/again"
_FORK_IDLE_SECS = 60  # We play nothing on a forked call, so no messages may arrive while it is on hold.


class Streams:
    def __init__(self, context: CarrierContext, signature: Signature) -> None:
        self._context, self._switchboard, self._signature = context, context.switchboard, signature
        self._tickets = Tickets(context.signing_key)
        self.router = APIRouter()
        self.router.add_api_websocket_route(_NEW, self._call)
        self.router.add_api_websocket_route(_RETURNING, self._call)
        self.router.add_api_websocket_route("/twilio/fork", self._fork)

    def invitation(
        self, call_sid: str, call_id: str, caller: Mapping[str, str], resume: TransferFailure | None
    ) -> tuple[str, dict[str, str]]:
        """Returns the URL and the parameters for a `<Stream>`, including the token that admits it."""
        parameters = {"call": call_id, **({"resume": resume} if resume else {}), **caller}
        return self._signature.socket_url(_RETURNING if resume else _NEW), self._tickets.issue(call_sid, parameters)

    async def _call(self, websocket: WebSocket) -> None:
        if not (admitted := await self._admit(websocket)):
            return
        socket, start = admitted
        if not (parameters := self._tickets.redeem(start.call_sid, start.custom_parameters)):
            await _refuse(socket, "no valid token")
        elif resume := parameters.get("resume"):
            failure = TransferFailed(cast(TransferFailure, resume))
            await self._switchboard.resume(TwilioLeg(socket), dial_info(parameters["call"], parameters), failure)
        elif placed := parameters.get("placed"):
            by = None if placed == "unknown" else cast(Answerer, placed)
            await self._switchboard.answered(TwilioLeg(socket), dial_info(parameters["call"], parameters), by)
        else:
            await self._switchboard.answer(TwilioLeg(socket), dial_info(parameters["call"], parameters))

    async def _fork(self, websocket: WebSocket) -> None:
        if not (admitted := await self._admit(websocket)):
            return
        socket, start = admitted
        if not re.fullmatch(CALL_ID, call_id := start.custom_parameters.get("call") or start.call_sid):
            await _refuse(socket, "no valid call id")
            return
        async with self._context.listen_in(dial_info(call_id, start.custom_parameters), messages.SAMPLE_RATE) as hear:

            def take(media: messages.Audio) -> None:
                hear("caller" if media.track == "inbound" else "staff", audioop.ulaw2lin(media.payload, 2))

            if isinstance(ending := await socket.read(take, _FORK_IDLE_SECS), LineLost):
                logger.warning("Lost a Twilio fork: {}", ending.cause)  # A fork has no trail to record this in.
        await socket.close()

    async def _admit(self, websocket: WebSocket) -> tuple[MediaSocket, messages.StartDetails] | None:
        """Checks a new socket and reads its `start` message.

        Returns None if the socket is refused. A socket holds no call slot until it has started, so idle sockets cannot
        keep callers out.
        """
        socket = MediaSocket(websocket)
        if not self._has_room(websocket):
            await websocket.send_denial_response(Response(status_code=503))  # A 503 lets a proxy try another replica.
        elif not self._signature.is_on(websocket):
            await _refuse(socket, "no valid signature")
        elif not (start := await socket.start()):
            await _refuse(socket, "no valid start message")
        elif not self._has_room(websocket):
            await socket.close("no room")  # Other calls took the last slots while this one was starting.
        else:
            return socket, start
        return None

    def _has_room(self, websocket: WebSocket) -> bool:
        return self._switchboard.accepting or websocket.scope["path"] == _RETURNING


def dial_info(call_id: str, given: Mapping[str, str]) -> DialInfo:
    headers = {name.removeprefix(HEADER_PREFIX): given[name] for name in given if name.startswith(HEADER_PREFIX)}
    return DialInfo(call_id, "twilio", given.get("From", ""), given.get("To", ""), caller_variables(headers))


async def _refuse(socket: MediaSocket, cause: str) -> None:
    logger.warning("Refused a Twilio stream: {}", cause)
    await socket.close(cause)
