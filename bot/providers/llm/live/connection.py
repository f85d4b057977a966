"""One connection to Gemini Live. It uses the private API of Pipecat's service and of Google's SDK.

Pipecat is used only to build the setup message that each model version needs. It gets no frames and sees no replies,
because its unmodified service says everything three times, hides a failed connection, and resumes sessions from a
handle that may predate the caller's last words.
"""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from google.genai import types
from google.genai.errors import APIError
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService
from websockets import CloseCode, ConnectionClosed

from bot.providers.llm.history import Said
from bot.providers.vendors.gemini import Gemini
from bot.providers.vendors.gemini_messages import FunctionCall, LiveMessage
from flows.session.data import Record

DEFAULT_MODEL = "gemini-3.8-live"


@dataclass(frozen=True)
class LiveAccess:
    gemini: Gemini
    model: str


@dataclass(frozen=True)
class Output:
    """What one message from the server holds."""

    audio: bytes = b""
    transcript: str = ""
    written: str = ""
    calls: tuple[FunctionCall, ...] = ()
    generated: bool = False
    """The reply is complete. `turn_over` follows seconds later, when the server assumes that it has been played."""
    turn_over: bool = False
    interrupted: bool = False

    @classmethod
    def of(cls, message: LiveMessage) -> "Output":
        content = message.server_content
        return cls(
            b"".join(part.inline_data.data for part in content.model_turn.parts),
            content.output_transcription.text,
            "".join(part.text for part in content.model_turn.parts if not part.thought),
            message.tool_call.function_calls,
            content.generation_complete,
            content.turn_complete,
            content.interrupted,
        )


_NOTHING = Output()


class LiveConnection(GeminiLiveLLMService):
    """Starts to connect as soon as it is made."""

    def __init__(
        self, access: LiveAccess, voice: str, language: str, instruction: str, functions: Sequence[FunctionSchema] = ()
    ) -> None:
        self._access = access
        settings = self.Settings(model=access.model, voice=voice, language=language, system_instruction=instruction)
        super().__init__(api_key="", settings=settings, tools=ToolsSchema(list(functions)) if functions else None)
        self.spent = False
        """True if the connection is closed, about to be closed or out of sync, and so cannot take another turn."""
        self._outputs: asyncio.Queue[Output | Exception] = asyncio.Queue()
        self._failure: Exception | None = None
        self._settled = asyncio.Event()
        self._running = access.gemini.connections.spawn(self._run())

    async def connected(self) -> None:
        await self._settled.wait()
        if self._failure:
            raise self._failure

    async def send_turns(self, turns: Sequence[Said]) -> None:
        await self.connected()
        assert self._session
        roles = {"user": "user", "assistant": "model"}
        contents: list[Any] = [
            types.Content(role=roles[each.role], parts=[types.Part(text=each.text)]) for each in turns
        ]
        await self._session.send_client_content(turns=contents, turn_complete=True)

    async def send_results(self, results: Sequence[tuple[FunctionCall, Record]]) -> None:
        assert self._session
        responses = [
            types.FunctionResponse(id=call.id, name=call.name, response={"output": result}) for call, result in results
        ]
        await self._session.send_tool_response(function_responses=responses)

    async def send_instruction(self, instruction: str) -> None:
        await self.connected()
        assert self._session
        await self._session.send_context_update(system_instruction=instruction)

    async def receive(self) -> Output:
        """Returns the next output, or raises the error that closed the connection."""
        if isinstance(output := await self._outputs.get(), Exception):
            raise output
        return output

    def received(self) -> list[Output]:
        """Takes the outputs that have arrived but have not been read, without waiting."""
        waiting = [self._outputs.get_nowait() for _ in range(self._outputs.qsize())]
        return [output for output in waiting if isinstance(output, Output)]

    def close(self) -> None:
        """Closes the connection without making the call wait for the closing handshake."""
        self.spent = True
        self._running.cancel()

    async def _run(self) -> None:
        try:
            await self._access.gemini.authorize()
            await self._connect()
            assert self._connection_task
            await self._connection_task
        except Exception as error:
            self.spent, self._failure = True, error
            self._outputs.put_nowait(error)
            self._settled.set()

    async def _connection_task_handler(self, config: types.LiveConnectConfig) -> None:
        # With resumption on, Google keeps the session's content for hours, and we never resume.
        config.session_resumption = config.input_audio_transcription = None
        async with self._client.aio.live.connect(model=self._access.model, config=config) as self._session:
            self._settled.set()
            try:
                while True:
                    self._take(LiveMessage.read(await self._session._ws.recv(decode=False) or b"{}"))
            except ConnectionClosed as closed:
                code, why = (closed.rcvd.code, closed.rcvd.reason) if closed.rcvd else (CloseCode.ABNORMAL_CLOSURE, "")
                raise APIError(int(code), why) from None

    def _take(self, message: LiveMessage) -> None:
        if message.go_away is not None or message.tool_call_cancellation is not None:
            self.spent = True
        if (output := Output.of(message)) != _NOTHING:
            self._outputs.put_nowait(output)

    def create_client(self) -> None:
        self._client = self._access.gemini.client

    def create_task(self, coroutine: Coroutine[Any, Any, Any], *_: Any, **__: Any) -> asyncio.Task[Any]:
        return asyncio.create_task(coroutine)

    async def push_error(self, error_msg: str, exception: Exception | None = None, *_: Any, **__: Any) -> None:
        raise exception or ConnectionError(error_msg)

    def _get_history_config(self) -> None:
        """Omits the history config, with which Live would load our first turn as history and not answer it."""
