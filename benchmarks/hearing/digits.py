"""How many one-word answers Silero and Whisper understand when a number is expected.

The folder holds WAV files whose names begin with the digit that is spoken, as in the Free Spoken Digit Dataset.
"""

import argparse
import asyncio
import audioop
import re
from collections import Counter
from pathlib import Path

from benchmarks.hearing.voices import read
from bot.providers.stt.whisper import Whisper
from flows.languages import ENGLISH
from flows.languages.english.numbers import in_figures
from flows.meanings import Expected
from flows.recognition.answers import has_finished
from flows.recognition.short_words import may_be_a_misheard_value
from tests.listening import utterances
from tests.standins.acoustics import RATE, at_level, silence


async def main(options):
    whisper, counts = Whisper(["en"]), Counter()
    for path in sorted(options.folder.glob("[0-9]*.wav")):
        line = audioop.ulaw2lin(audioop.lin2ulaw(silence(1) + at_level(read(path)) + silence(1), 2), 2)
        if not (found := await utterances(line)):
            counts["not detected"] += 1
            continue
        draft = await whisper.recognize(found[0].audio, RATE, "en", (), Expected(options.expected))
        right = re.findall(r"\d+", in_figures(draft.text)) == [path.name[0]]
        leaving = has_finished(draft.text, ENGLISH)
        doubtful = draft.doubtful or (leaving and may_be_a_misheard_value(draft.text, Expected(options.expected)))
        verdict = "asked again" if doubtful else "understood" if right else "misheard"
        ends_call = leaving and not doubtful
        counts.update({verdict: 1, "taken for a goodbye": ends_call})
        if verdict != "understood":
            print(path.name, verdict, draft.text)
    print(dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--expected", choices=["number", "time", "anything"], default="number")
    asyncio.run(main(parser.parse_args()))
