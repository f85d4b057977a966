"""The parts of Gemini's replies that callwarden reads.

Audio comes in many small messages. The SDK converts every field of each in Python, which took a quarter of a call's
CPU, so the replies that carry audio are read with these models instead.
"""

import json
from collections.abc import AsyncGenerator, AsyncIterable
from typing import Any, Self

from google.genai.errors import APIError
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from bot.errors import ProviderError


class _Fields(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, val_json_bytes="base64", frozen=True)


class _Blob(_Fields):
    data: bytes = b""


class _Transcription(_Fields):
    text: str = ""


class Part(_Fields):
    text: str = ""
    thought: bool = False
    inline_data: _Blob = _Blob()
    audio_transcription: _Transcription | None = None


class _Content(_Fields):
    parts: tuple[Part, ...] = ()


class _Message(_Fields):
    error: dict[str, Any] | None = None
    code: int | None = None
    """Live may send an error's fields without `error` around them."""

    @classmethod
    def read(cls, data: bytes) -> Self:
        """Raises the SDK's error if the server sent one in place of a reply."""
        try:
            message = cls.model_validate_json(data)
        except ValidationError:  # Google leaves an unset field out, but a gateway may send it as null.
            message = cls.model_validate_json(json.dumps(json.loads(data, object_hook=_without_nulls)))
        if message.error is not None or message.code:
            APIError.raise_error(message.code or (message.error or {}).get("code", 0), json.loads(data), None)
        return message


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


class _Candidate(_Fields):
    content: _Content = _Content()
    finish_reason: str | None = None


class _Feedback(_Fields):
    block_reason: str | None = None


class Reply(_Message):
    """The answer to `generateContent`, or one event of a streamed answer."""

    candidates: tuple[_Candidate, ...] = ()
    prompt_feedback: _Feedback = _Feedback()

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.candidates[0].content.parts if self.candidates else ()

    def check_whole(self) -> None:
        check_whole(self.prompt_feedback.block_reason, self.candidates[0].finish_reason if self.candidates else None)


class FunctionCall(_Fields):
    id: str | None = None
    name: str = ""
    args: dict[str, Any] | None = None


class _ToolCall(_Fields):
    function_calls: tuple[FunctionCall, ...] = ()


class _ServerContent(_Fields):
    model_turn: _Content = _Content()
    output_transcription: _Transcription = _Transcription()
    generation_complete: bool = False
    turn_complete: bool = False
    interrupted: bool = False


class LiveMessage(_Message):
    server_content: _ServerContent = _ServerContent()
    tool_call: _ToolCall = _ToolCall()
    tool_call_cancellation: dict[str, Any] | None = None
    go_away: dict[str, Any] | None = None


def check_whole(block_reason: str | None, finish_reason: str | None) -> None:
    """Raises if an answer was blocked or cut short, which the HTTP status does not show."""
    if block_reason:
        raise ProviderError(f"the request was blocked: {block_reason}")
    if finish_reason not in (None, "STOP"):
        raise ProviderError(f"the answer was cut short: {finish_reason}")


async def events(stream: AsyncIterable[bytes]) -> AsyncGenerator[bytes, None]:
    """Yields the data of each server-sent event. An error in mid-stream comes as bare JSON, and counts as one."""
    unfinished = b""
    async for chunk in stream:
        *whole, unfinished = (unfinished + chunk.replace(b"\r", b"")).split(b"\n\n")
        for event in whole:
            if data := _data_of(event):
                yield data
    if data := _data_of(unfinished):
        yield data


def _data_of(event: bytes) -> bytes:
    lines = (line for line in event.split(b"\n") if not line.startswith((b":", b"event:", b"id:", b"retry:")))
    return b"".join(line.removeprefix(b"data:") for line in lines).strip()
