"""How a carrier plugs into the server. Each subpackage has a `carrier.py` with `create` and `examine`."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from fastapi import APIRouter

from flows.commands import Transfer
from flows.outbound import Unanswered
from flows.session.data import DialInfo
from telephony.leg import Switchboard

RING_SECS = 40
DIRECT_DELIVERY = "callwarden.direct_delivery"
"""An ASGI extension. Its `to` takes a function, which gets each text message first and returns True to keep it."""


@dataclass(frozen=True)
class CarrierContext:
    switchboard: Switchboard
    public_url: str | None
    signing_key: str
    inputs: frozenset[str]
    """The names of the headers that flows read. Only SIP needs them, because its stack hides all other headers."""
    screen_pop: Callable[[str], str | None]
    """Returns an expiring link to a call's screen pop, or None if the server has no public URL."""
    listen_in: Callable[[DialInfo, int], AbstractAsyncContextManager[Callable[[str, bytes], None]]]
    """Starts listening to a call that staff are taking, at the given sample rate.

    It yields a function that takes a speaker ("caller" or "staff") and a piece of that speaker's audio.
    """

    def context(self, transfer: Transfer, call_id: str) -> dict[str, str]:
        """Returns the data that is sent with a transfer: its payload and the screen pop link."""
        link = self.screen_pop(call_id)
        return {**transfer.payload, **({"screen_pop": link} if link else {})}


@dataclass(frozen=True)
class Placement:
    """One attempt at a call. Both numbers are in E.164 form."""

    call_id: str
    to: str
    caller_id: str


@dataclass(frozen=True)
class Carrier:
    router: APIRouter = field(default_factory=APIRouter)
    """These routes are public, so each one must authenticate the carrier itself."""
    admin_router: APIRouter = field(default_factory=APIRouter)
    """These routes require the admin token."""
    running: Callable[[], AbstractAsyncContextManager[object]] = nullcontext
    """The server enters this context before it takes calls, and leaves it after the last call has ended."""
    trouble: Callable[[], str | None] = lambda: None
    """Describes a failure that only a restart can fix, or returns None if there is none."""
    place: Callable[[Placement], Awaitable[Unanswered | None]] | None = None
    """Dials once, and never again for the same attempt. It returns None if the switchboard is to hear the result."""
