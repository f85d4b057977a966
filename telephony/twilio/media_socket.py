"""One Media Streams socket, and the limits that keep it from harming other calls."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context

from fastapi import WebSocket, WebSocketDisconnect, status
from pydantic_core import to_json

from flows.events import CallerHungUp, LineLost
from telephony.carrier import DIRECT_DELIVERY
from telephony.twilio import messages

_START_SECS = 5
_SEND_SECS = 5
_CLOSE_SECS = 1
_MAX_MESSAGE_CHARS = 64 * 1024
_MAX_KEYS = 1_000
_EVENT_NAME_BYTES = 20
# A track sends 50 messages a second, each of about 400 characters. A longer message counts as several.
_MESSAGE_CHARS = 512
_MESSAGES_PER_SEC = 300
_BURST_MESSAGES = 2_000  # This allows for the backlog that a stalled network delivers at once.


class _Refused(Exception):
    pass


class MediaSocket:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._now = asyncio.get_running_loop().time
        self._stream_sid = self._refusal = ""
        self._keys = 0
        self._paid_until = self._heard_at = 0.0

    async def start(self) -> messages.StartDetails | None:
        """Accepts the socket and waits for the `start` message. Returns None if no valid one arrives in time."""
        with suppress(TimeoutError, WebSocketDisconnect, _Refused):
            await self._socket.accept()
            async with asyncio.timeout(_START_SECS):
                for _ in ("connected", "start"):
                    if isinstance(message := await self._receive(), messages.Start):
                        self._stream_sid = message.start.stream_sid
                        return message.start
        return None

    async def read(
        self,
        hear: Callable[[messages.Audio], None],
        idle_secs: float,
        take: Callable[[messages.Message], Awaitable[None]] | None = None,
    ) -> CallerHungUp | LineLost:
        """Passes audio to `hear` and other messages to `take`. Returns an event that says how the stream ended."""
        self._heard_at = self._now()
        try:
            with self._direct_delivery(hear):
                while not isinstance(message := await self._next(idle_secs), messages.Stop):
                    if isinstance(message, messages.Media):
                        hear(message.media)
                    elif take:
                        await take(message)
            return CallerHungUp()
        except WebSocketDisconnect as closed:
            # Twilio sends `stop` for a hang-up. When the connection just drops, the caller is still there.
            hung_up = closed.code == status.WS_1000_NORMAL_CLOSURE
            return CallerHungUp() if hung_up else LineLost(f"closed with {closed.code}")
        except TimeoutError:
            self._refusal = "no messages"
        except _Refused as refused:
            self._refusal = str(refused)
        return LineLost(self._refusal)

    async def send(self, event: str, **details: str) -> None:
        """Raises TimeoutError if Twilio has stopped reading."""
        message = {"event": event, "streamSid": self._stream_sid, **({event: details} if details else {})}
        with suppress(WebSocketDisconnect, RuntimeError):  # `read` also sees the close, and reports it.
            async with asyncio.timeout(_SEND_SECS):
                await self._socket.send_text(to_json(message).decode())

    async def close(self, refusal: str = "") -> None:
        reason = refusal or self._refusal
        with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
            async with asyncio.timeout(_CLOSE_SECS):
                code = status.WS_1008_POLICY_VIOLATION if reason else status.WS_1000_NORMAL_CLOSURE
                await self._socket.close(code, reason)

    @contextmanager
    def _direct_delivery(self, hear: Callable[[messages.Audio], None]) -> Iterator[None]:
        def take_audio(text: bytes) -> bool:
            """Any other message, and any that must be refused, is left to arrive in the usual way."""
            try:
                message = self._parse(text) if b'"media"' in text[:_EVENT_NAME_BYTES] else None
            except _Refused:
                return False
            if isinstance(message, messages.Media):
                hear(message.media)
            return isinstance(message, messages.Media)

        deliver_to = self._socket.scope["extensions"].get(DIRECT_DELIVERY, {}).get("to", lambda take: None)
        context = copy_context()  # It holds the call's id for the log.
        deliver_to(lambda text: context.run(take_audio, text))
        try:
            yield
        finally:
            deliver_to(None)

    async def _next(self, idle_secs: float) -> messages.Message:
        """Raises TimeoutError once nothing has arrived for `idle_secs`, not even audio that was delivered directly."""
        while (deadline := self._heard_at + idle_secs) > self._now():
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    return await self._receive()
        raise TimeoutError

    async def _receive(self) -> messages.Message:
        received = await self._socket.receive()
        if received["type"] == "websocket.disconnect":
            raise WebSocketDisconnect(received["code"])
        return self._parse(received.get("text") or "")

    def _parse(self, text: str | bytes) -> messages.Message:
        self._heard_at = now = self._now()
        if len(text) > _MAX_MESSAGE_CHARS:
            raise _Refused("oversized message")
        self._paid_until = max(self._paid_until, now) + math.ceil(len(text) / _MESSAGE_CHARS) / _MESSAGES_PER_SEC
        if self._paid_until > now + _BURST_MESSAGES / _MESSAGES_PER_SEC:
            raise _Refused("too many messages")
        try:
            message = messages.parse(text)
        except ValueError:
            raise _Refused("malformed message") from None
        self._keys += isinstance(message, messages.Dtmf)
        if self._keys > _MAX_KEYS:
            raise _Refused("too many keys")
        return message
