"""Finds the utterances in a sound with the real Silero, faster than real time."""

import asyncio
from functools import cache
from typing import NamedTuple

from bot.providers import silero
from processors.turns import WINDOW_MS, TurnDetector
from tests.standins.acoustics import RATE


class Found(NamedTuple):
    began_at: float
    ended_at: float
    audio: bytes


@cache
def _silero():
    return silero.Silero("pipecat")


async def utterances(pcm, levels=None):
    turns, found, windows, began_at = TurnDetector(), [], 0, 0

    async def on_window(window, chance):
        nonlocal windows, began_at
        windows += 1
        chance *= not levels or levels.admits(window, going_on=turns.voiced, asked=True)
        boundary, now = turns.hear(window, chance), windows * WINDOW_MS / 1000
        began_at = now if boundary == "start" else began_at
        found.extend([Found(began_at, now, turns.audio_after(0))] * (boundary == "end"))

    stream = _silero().open(RATE, on_window, None)
    stream.backlog += pcm  # Feeding it would pace the windows.
    while len(stream.backlog) >= stream.window_bytes:
        await _silero()._run_batch([stream], RATE)
    stream.close()
    await asyncio.sleep(2 * silero._BATCH_EVERY_SECS)
    return found
