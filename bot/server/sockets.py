"""Uvicorn's WebSocket protocol, with a short cut for a carrier's fifty messages a second."""

from collections.abc import Callable

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets import Frame, Request

from telephony.carrier import DIRECT_DELIVERY


class SocketProtocol(WebSocketsSansIOProtocol):
    """Uvicorn queues each message, stops reading and wakes a task. For audio, that costs more than handling it."""

    _take: Callable[[bytes], bool] | None = None

    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            self.scope["extensions"][DIRECT_DELIVERY] = {"to": self._deliver_to}

    def handle_text(self, event: Frame) -> None:
        # A message never overtakes one that waits in the queue.
        may_skip_queue = event.fin and self.queue.empty() and not self.close_sent
        if not (may_skip_queue and self._take and self._take(bytes(event.data))):
            super().handle_text(event)

    def _deliver_to(self, take: Callable[[bytes], bool] | None) -> None:
        self._take = take
