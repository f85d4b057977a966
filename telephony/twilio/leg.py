"""One Media Stream, as a Pipecat transport and a `CallLeg`.

Pipecat's own socket transport is not used, because it drops marks and `stop`, and can send a chunk after `clear`.
`Playout` already paces the audio, so the processors here only convert between messages and frames.
"""

import asyncio
import audioop
import base64

from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import (
    Frame,
    InputDTMFFrame,
    InputTransportMessageFrame,
    InterruptionFrame,
    OutputAudioRawFrame,
    OutputTransportMessageFrame,
    StartFrame,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from flows.commands import Transfer
from flows.events import LineLost
from flows.file.base import KEYS
from telephony.leg import CallLeg, ProcessorPair
from telephony.twilio import messages
from telephony.twilio.media_socket import MediaSocket
from telephony.twilio.messages import SAMPLE_RATE

# A live stream is never idle this long: a quiet caller still sends audio, and each prompt returns a mark.
_IDLE_SECS = 15
_WINDOW_BYTES = 256  # Voice detection needs a whole window, so smaller frames would only add overhead.


class _Input(FrameProcessor):
    def __init__(self, leg: "TwilioLeg") -> None:
        super().__init__(enable_direct_mode=True)
        self._leg = leg
        self._reader: asyncio.Task[None] | None = None
        self._audio = b""

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, StartFrame):
            self._reader = self.create_task(self._read())

    async def cleanup(self) -> None:
        if self._reader:
            await self.cancel_task(self._reader)
        await super().cleanup()

    async def _read(self) -> None:
        self._leg.report(await self._leg.socket.read(self._hear, _IDLE_SECS, self._take))

    def _hear(self, media: messages.Audio) -> None:
        audio = self._audio + media.payload
        whole = len(audio) - len(audio) % _WINDOW_BYTES
        self._audio = audio[whole:]
        if whole:
            self._leg.hear(audioop.ulaw2lin(audio[:whole], 2))

    async def _take(self, message: messages.Message) -> None:
        match message:
            case messages.Dtmf(dtmf=dtmf) if dtmf.digit in tuple(KEYS):
                await self.push_frame(InputDTMFFrame(KeypadEntry(dtmf.digit)))
            case messages.Mark(mark=mark):
                await self.push_frame(InputTransportMessageFrame({"type": "mark", "name": mark.name}))


class _Output(FrameProcessor):
    def __init__(self, leg: "TwilioLeg") -> None:
        super().__init__(enable_direct_mode=True)
        self._leg = leg

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        match frame:
            case OutputAudioRawFrame(audio=audio):
                await self._send("media", payload=base64.b64encode(audioop.lin2ulaw(audio, 2)).decode())
            case OutputTransportMessageFrame(message={"type": "mark", "name": name}):
                await self._send("mark", name=name)
            case InterruptionFrame():
                await self._send("clear")
            case _:
                await self.push_frame(frame, direction)

    async def _send(self, event: str, **details: str) -> None:
        try:
            await self._leg.socket.send(event, **details)
        except TimeoutError:
            self._leg.report(LineLost("the carrier stopped reading"))


class TwilioLeg(CallLeg):
    sample_rate = SAMPLE_RATE
    transfer_modes = ("cold", "warm")
    leaves_to_transfer = True
    chunks_at_once = 10

    def __init__(self, socket: MediaSocket) -> None:
        self.socket = socket
        self.transport = ProcessorPair(_Input(self), _Output(self))

    async def transfer(self, transfer: Transfer) -> None:
        await self.hang_up()  # Twilio then asks the `action` webhook what to do.

    async def hang_up(self) -> None:
        await self.socket.close()
