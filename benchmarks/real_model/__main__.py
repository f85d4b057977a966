"""A real language model on llama-server takes typed and spoken calls to the example clinic.

It fails unless every call ends in one goodbye or at a person. The spoken calls need Debian's
asterisk-core-sounds-en-wav, whose speaker says the day, the time and the goodbye.
"""

import argparse
import asyncio
import itertools
import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import wave
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.real_model import services
from benchmarks.real_model.patient import Patient
from flows.file.messages import closing_phrases
from flows.recognition.phrases import mentions
from tests.flow_files import checked, clinic, saved
from tests.recordings import ASTERISK_SOUNDS, recording
from tests.servers import ROOT, as_program

WAIT_SECS = 300
FLOW = clinic(open_now=True)
DAYS = ["Tomorrow", "I'd like to book an appointment for Thursday", "March 9th, please", "Next Friday", "This Saturday"]
TIMES = ["10 am", "At half past nine in the morning", "Eleven o'clock", "10:30"]
NAMES = ["John Smith", "My name is Maria Garcia", "It's Dana Lee"]


@contextmanager
def llama_server(folder, model, log):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # SmolLM2's own chat template has no place for tools.
    template = folder / "llama.cpp/models/templates/Qwen-Qwen2.5-7B-Instruct.jinja"
    command = [folder / "build/bin/llama-server", "--model", folder / f"{model}.gguf", "--port", str(port)]
    command += ["--jinja", "--chat-template-file", template, "--ctx-size", "8192", "--parallel", "1", "--temp", "0.2"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            while True:
                assert process.poll() is None, log.read_text()
                with suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(0.5)
            yield {
                "CALLWARDEN_LLM": "openai",
                "CALLWARDEN_LLM_MODEL": model,
                "CALLWARDEN_LLM_URL": f"http://127.0.0.1:{port}/v1",
                "CALLWARDEN_LLM_WAIT_SECS": str(WAIT_SECS),
            }
        finally:
            process.kill()


def trail(data_dir, call_id=None):
    with closing(sqlite3.connect(data_dir / "callwarden.db")) as database:
        query = "SELECT kind, data FROM trail WHERE call_id = coalesce(?, call_id) ORDER BY seq"
        return [(kind, json.loads(data)) for kind, data in database.execute(query, [call_id])]


def outcome(entries):
    """How the call ended, and whether it booked. Goodbyes are counted from the caller's last words."""
    texts = {data["line"]: data["text"] for kind, data in entries if kind == "Say"}
    last_words = max((index for index, (kind, _) in enumerate(entries) if kind == "CallerSaid"), default=0)
    played = [texts[data["line"]] for kind, data in entries[last_words:] if kind == "LinePlayed"]
    goodbyes = sum(mentions(text, closing_phrases(checked(FLOW), "en")) for text in played)
    (ending,) = [data["ending"]["reason"] for kind, data in entries if kind == "EndCall"]
    booked = any(kind == "ToolFinished" and "appointment_id" in data["result"] for kind, data in entries)
    failed = any(kind == "Note" and data["tag"] == "FAILURE" for kind, data in entries)
    if ending == "transferred":
        return "at a person, after a failure" if failed else "at a person", booked
    return f"one goodbye ({ending})" if goodbyes == 1 else f"BROKEN: {goodbyes} goodbyes ({ending})", booked


def guard_steps(entries):
    """Yields each write, each step of a read-back and each withheld sentence, by a name to count it under."""
    for kind, data in entries:
        if kind == "RunTool" and data.get("idempotency_key"):
            yield "writes"
        elif kind == "Note" and data["tag"] in ("READ_BACK", "WITHHELD"):
            yield f"{data['tag']} {data['fields'].get('STATUS') or data['fields']['REASON']}".lower()


def show(entries):
    for kind, data in entries:
        if kind in ("Say", "CallerSaid", "ToolAsked", "ToolFinished", "ModelFailed", "HearingFailed", "LineFailed"):
            print(f"    {kind}: {data.get('text') or json.dumps(data)[:200]}")
        elif kind == "Note" and data["tag"] in ("FAILURE", "READ_BACK", "WITHHELD"):
            print(f"    {data['tag']}: {data['fields']}")


def typed_call(index, folder, settings):
    """Every other one is the same server again, through Pipecat's own service."""
    words = {"day": DAYS[index % 5], "time": TIMES[index % 4], "name": NAMES[index % 3], "yes": "Yes, please"}
    words |= {"goodbye": "That's all, thank you. Goodbye", None: ""}
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), "CALLWARDEN_DATA_DIR": str(folder), **settings}
    environment |= {"CALLWARDEN_LLM": f"{services.__name__}:llm"} if index % 2 else {}
    command = [sys.executable, "-m", "tests.loopback", "call", str(saved(FLOW, folder)), "--from", "+12025550123"]
    command += ["--at", "2027-03-02 10:00"]
    patient, screen, answers = Patient(), b"", iter(["1"])
    with subprocess.Popen(command, env=environment, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as call:
        while printed := call.stdout.read1():
            screen += printed
            if screen.endswith(b"you: "):
                call.stdin.write(f"{next(answers, None) or words[patient.answer(screen.decode())]}\n".encode())
                call.stdin.flush()
                screen = b""
    return trail(folder)


def human(*names):
    clips = []
    for name in names:
        with wave.open(str(ASTERISK_SOUNDS / f"{name}.wav")) as sound:
            clips.append(sound.readframes(sound.getnframes()))
    return b"".join(clips)


async def spoken_call(index, server):
    sounds = {"day": human(f"digits/day-{2 + index % 3}"), "time": human(f"digits/{9 + index % 3}", "digits/a-m")}
    sounds |= {"name": recording("en/name"), "yes": recording("en/yes"), "goodbye": human("goodbye")}
    patient, answered = Patient(), 0
    async with server.call() as call:
        await call.until(lambda: len(call.played) == 2)
        await call.press("1")
        await call.until(lambda: len(call.played) == 3)
        while not (call.over or call.verbs_named("Dial")):
            await asyncio.sleep(0.5)
            entries = trail(server.data_dir, call.call_id)
            count = Counter(kind for kind, _ in entries[answered:])
            last_asked = max((at for at, (kind, _) in enumerate(entries) if kind == "AskModel"), default=0)
            replied = not last_asked or any(kind == "ModelDone" for kind, _ in entries[last_asked:])
            all_said = count["LinePlayed"] and count["LinePlayed"] + count["LineCut"] >= count["Say"]
            if replied and all_said and entries[-1][0] in ("LinePlayed", "ModelDone"):
                heard = " ".join(data["text"] for kind, data in entries[answered:] if kind == "Say")
                answered = len(entries)
                if what := patient.answer(heard):
                    await call.speak(sounds[what])
    await server.stored(call)
    return trail(server.data_dir, call.call_id)


def report(name, calls):
    outcomes, guards = [], Counter()
    for index, entries in enumerate(calls):
        guards.update(guard_steps(entries))
        outcomes.append(outcome(entries))
        print(f"{name} call {index + 1}: {outcomes[-1][0]}{', booked' * outcomes[-1][1]}")
        show(entries)
        sys.stdout.flush()
    endings = dict(Counter(ending for ending, _ in outcomes))
    return f"{len(outcomes)} {name} calls: {sum(booked for _, booked in outcomes)} booked; {endings}; {dict(guards)}"


def main(options, scratch):
    folders = (Path(tempfile.mkdtemp(dir=scratch)) for _ in itertools.count())
    with llama_server(options.folder.absolute(), options.model, scratch / "llama-server.log") as settings:
        lines = [report("typed", (typed_call(index, next(folders), settings) for index in range(options.typed)))]
        services.whisper("en"), services.piper("en")  # downloads them, since the server stays on loopback
        speech = {"CALLWARDEN_STT": f"{services.__name__}:whisper", "CALLWARDEN_TTS": f"{services.__name__}:piper"}
        speech |= {"CALLWARDEN_STT_WAIT_SECS": "20", "CALLWARDEN_TTS_WAIT_SECS": "20"}
        with as_program(next(folders), FLOW, **settings, **speech) as server:
            lines.append(report("spoken", (asyncio.run(spoken_call(index, server)) for index in range(options.spoken))))
    print(*lines, sep="\n")
    return any("BROKEN" in line for line in lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where benchmarks/real_model/install has put the server and model.")
    parser.add_argument("model")
    parser.add_argument("--typed", type=int, default=20)
    parser.add_argument("--spoken", type=int, default=3)
    arguments = parser.parse_args()
    if not ASTERISK_SOUNDS.is_dir():
        sys.exit("Install Debian's asterisk-core-sounds-en-wav, which has the caller's voice.")
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(arguments, Path(name)))
