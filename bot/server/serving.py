"""Runs the server until it is told to stop."""

import asyncio
import gc
import math
import signal
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack, suppress
from types import FrameType

import uvicorn
from loguru import logger

from bot.calls.flow_registry import check_together
from bot.calls.routing import HEADERS
from bot.calls.switchboard import Switchboard
from bot.calls.webhook_sender import WebhookSender
from bot.errors import SetupError
from bot.outbound.dialer import Dialer, Place
from bot.outbound.requests import NO_CARRIER
from bot.providers.catalog import Catalog
from bot.providers.loading import Providers, load_providers
from bot.runtime import Runtime, open_runtime
from bot.server.access import Access
from bot.server.app import create_app
from bot.server.assist.assistant import Assistant
from bot.server.carriers import carrier_module, configured
from bot.server.screen_pop import ScreenPop
from bot.server.sockets import SocketProtocol
from bot.settings import Settings
from bot.storage.access_log import AccessLog
from bot.storage.database import DatabaseUnavailable
from bot.storage.summaries import renew_summaries
from bot.tools.toolbox import Toolbox
from flows.file.nodes import TextAction
from flows.graph.edges import languages
from flows.loading import LoadedFlow
from processors.tasks import Tasks
from telephony.carrier import Carrier, CarrierContext

_CLOSE_SECS = 5
_LINGER_SECS = 2
_FIRST_SUMMARY_BATCHES = 10  # After an upgrade the newest calls are right at once, and the rest follow.
_MAX_MESSAGE_BYTES = 256 * 1024  # Each carrier also applies its own, lower limit.


def serve(settings: Settings, flows: Sequence[LoadedFlow], toolbox: Toolbox, host: str, port: int) -> None:
    check_together(flows)
    for name in configured(settings):
        carrier_module(name)
    # The port is bound first, so that a busy port is reported before any model is downloaded.
    with bind(host, port) as listener:
        catalog = Catalog(settings, {language for each in flows for language in languages(each.flow)})
        providers = load_providers(settings, catalog, toolbox)
        for warning in settings.weak_secrets():
            logger.warning(warning)
        logger.info("STT: {}. Model: {}. TTS: {}.", settings.stt, settings.llm, settings.tts)
        # Uvicorn raises the signal again once it has stopped, which would end the process before trails are stored.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        with asyncio.Runner(loop_factory=uvicorn.Config("", log_config=None).get_loop_factory()) as runner:
            runner.run(run_server(settings, flows, providers, listener))
        gc.unfreeze()  # Otherwise libraries with native code report the frozen objects as leaked.


def bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SetupError(f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port.") from None


class _Server(uvicorn.Server):
    """Lets calls finish after a SIGTERM. Ctrl-C or a second SIGTERM stops the server without waiting for them."""

    def __init__(self, config: uvicorn.Config, switchboard: Switchboard) -> None:
        super().__init__(config)
        self._switchboard = switchboard
        self._quiet_since = -math.inf

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == signal.SIGTERM and not self._switchboard.draining:
            self._switchboard.draining = True
        else:
            super().handle_exit(sig, frame)

    async def on_tick(self, counter: int) -> bool:
        if self._switchboard.active:
            self._quiet_since = time.monotonic()
        # The server stays up a little longer, because a carrier asks what to do next just after a call leg closes.
        drained = self._switchboard.draining and time.monotonic() > self._quiet_since + _LINGER_SECS
        return drained or await super().on_tick(counter)


async def run_server(
    settings: Settings, files: Sequence[LoadedFlow], providers: Providers, listener: socket.socket
) -> None:
    host, port = listener.getsockname()[:2]
    signing_key, admin_token = settings.own_secret("signing_key"), settings.own_secret("admin_token")
    async with open_runtime(settings, files, providers) as runtime, AsyncExitStack() as running:
        access = Access(runtime.database, admin_token, signing_key, settings.public_url, host)
        log = AccessLog(runtime.database)
        screen_pop, assistant = ScreenPop(runtime, signing_key, access, log), Assistant(runtime)
        inputs = frozenset([*HEADERS, *await runtime.flows.freeze_inputs()] if settings.sip_listen else ())
        context = CarrierContext(
            runtime.switchboard, settings.public_url, signing_key, inputs, screen_pop.link, assistant.listen_in
        )
        by_name: dict[str, Carrier] = {x: carrier_module(x).create(settings, context) for x in configured(settings)}
        carriers, place = list(by_name.values()), by_name[settings.dials_with].place if settings.dials_with else None
        for carrier in carriers:
            await running.enter_async_context(carrier.running())
        if settings.webhook_url:
            await running.enter_async_context(WebhookSender(runtime.outbox, settings, screen_pop.link).running())
        # A test room call is not an HTTP connection, so Uvicorn would not stop it at shutdown.
        room_calls = Tasks("A test room call")
        running.push_async_callback(room_calls.stop)
        config = uvicorn.Config(
            create_app(runtime, access, log, carriers, assistant, screen_pop, room_calls),
            log_config=None,
            access_log=False,
            ws=SocketProtocol,
            ws_max_size=_MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=_CLOSE_SECS,
        )
        server = _Server(config, runtime.switchboard)
        serving = asyncio.create_task(server.serve([listener]))
        chores = asyncio.create_task(_chores(runtime, place, f"http://{f'[{host}]' if ':' in host else host}:{port}/"))
        try:
            await asyncio.wait([serving, chores], return_when=asyncio.FIRST_COMPLETED)
            if chores.done():
                chores.result()
        finally:
            server.should_exit = True
            chores.cancel()
            await asyncio.wait([chores])
            await serving


async def _chores(runtime: Runtime, place: Place | None, url: str) -> None:
    logger.info("Preparing the fixed lines, which takes longest the first time")
    with suppress(DatabaseUnavailable):
        await renew_summaries(runtime.database, _FIRST_SUMMARY_BATCHES)
    await runtime.flows.warm()
    gc.freeze()  # Otherwise every full collection walks the imported libraries and stalls live calls.
    # Frames are freed without the collector, so it runs seldom. Full collections must still come, to free ended calls.
    gc.set_threshold(10_000, 3, 2)
    logger.info("Ready. The console is at {}", url)
    for warning in _unserved(runtime):
        logger.warning(warning)
    chores = [runtime.flows.watch(), runtime.clean_up(), runtime.metrics.watch_loop(), runtime.texts.run()]
    if place:
        parts = runtime.settings, runtime.database, runtime.flows, runtime.switchboard, runtime.metrics
        chores.append(Dialer(*parts, place).run())
    await asyncio.gather(*chores)


def _unserved(runtime: Runtime) -> Iterator[str]:
    """Yields what a flow asks for, and the settings do not provide."""
    settings = runtime.settings
    for name, prepared in runtime.flows.live.items():
        flow, config = prepared.loaded.flow, prepared.loaded.flow.call_config_data
        texts = config.texts.confirmations or any(isinstance(node, TextAction) for node in flow.nodes.values())
        if config.outbound and not settings.dials_with:
            yield f"{name} places no calls. {NO_CARRIER}"
        if texts and not settings.texts_with(flow.region):
            yield f"{name} sends no texts, and promises none. Set TWILIO_ACCOUNT_SID or, in Korea, SOLAPI_API_KEY."
        if config.record and runtime.database.shared and not settings.s3_bucket:
            yield f"{name} records calls to this replica's data folder. Share that folder, or set CALLWARDEN_S3_BUCKET."
