"""The Media Streams messages that Twilio sends."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

SAMPLE_RATE = 8000


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, val_json_bytes="base64")


class MediaFormat(_Part):
    encoding: Literal["audio/x-mulaw"]
    sample_rate: Literal[8000]


class StartDetails(_Part):
    stream_sid: str
    call_sid: str
    custom_parameters: dict[str, str] = {}
    media_format: MediaFormat


class Start(_Part):
    event: Literal["start"]
    start: StartDetails


class Audio(_Part):
    payload: bytes
    track: Literal["inbound", "outbound"]


class Media(_Part):
    event: Literal["media"]
    media: Audio


class Digit(_Part):
    digit: str


class Dtmf(_Part):
    event: Literal["dtmf"]
    dtmf: Digit


class MarkName(_Part):
    name: str


class Mark(_Part):
    event: Literal["mark"]
    mark: MarkName


class Stop(_Part):
    event: Literal["stop"]


class Other(_Part):
    """The `connected` message, or any kind of message that Twilio adds later."""

    event: str


Message = Start | Media | Dtmf | Mark | Stop | Other
_KNOWN: TypeAdapter[Message] = TypeAdapter(Annotated[Start | Media | Dtmf | Mark | Stop, Field(discriminator="event")])


def parse(text: str | bytes) -> Message:
    """Raises ValueError for anything that Twilio would not send."""
    try:
        return _KNOWN.validate_json(text)
    except ValidationError as error:
        if error.errors()[0]["type"] != "union_tag_invalid":
            raise
    return Other.model_validate_json(text)
