"""Uvicorn's WebSocket protocol, with a short cut for a carrier's fifty messages a second."""

from collections.abc import Callable

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets import Frame, Request
from websockets.frames import apply_mask  # type: ignore[attr-defined]

from telephony.carrier import DIRECT_DELIVERY

_WHOLE_TEXT = b"\x81\xfe"
"""Starts an unfragmented text frame. Two bytes of length follow, then four of mask (RFC 6455, section 5.2)."""


class SocketProtocol(WebSocketsSansIOProtocol):
    """Uvicorn queues each message, stops reading and wakes a task. For audio, that costs more than handling it."""

    _take: Callable[[bytes], bool] | None = None

    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            self.scope["extensions"][DIRECT_DELIVERY] = {"to": self._deliver_to}

    def data_received(self, data: bytes) -> None:
        """Nearly every read is one whole message. Anything else, and anything that is not taken, goes to the parser.

        The middle of another frame could look like a header, but would not unmask to a message that is taken.
        """
        is_one_message = data[:2] == _WHOLE_TEXT and len(data) == 8 + int.from_bytes(data[2:4])
        if not (is_one_message and not self.frames and self._taken(apply_mask(data[8:], data[4:8]))):
            super().data_received(data)

    def handle_text(self, event: Frame) -> None:
        if not (event.fin and self._taken(bytes(event.data))):
            super().handle_text(event)

    def _taken(self, text: bytes) -> bool:
        """A message never overtakes one that waits in the queue."""
        return bool(self._take and self.queue.empty() and not self.close_sent and self._take(text))

    def _deliver_to(self, take: Callable[[bytes], bool] | None) -> None:
        self._take = take
