"""Transcribes one utterance with a loaded Whisper model, in the light of the answer that is expected."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from flows.languages import Language
from flows.languages.english.numbers import in_figures
from flows.meanings import Expected
from flows.recognition.answers import judge
from flows.recognition.questions import hints_for
from flows.recognition.short_words import means_something, names_a_value
from processors.recording import Draft

_RATE = 16_000
_FRAMES_PER_SEC = 100
# Whisper pads every clip to 30 s. A shorter window is several times faster, and under 10 s accuracy drops.
_MIN_WINDOW_SECS = 10
_LEAD_IN_FRAMES = 6
_PEAK = 0.3
_MAX_HINT_TOKENS = 60
_NO_SPEECH = 0.7
# Whisper finds one of its hints in any noise, though it then half suspects that there was no speech.
_MAYBE_NO_SPEECH = 0.35
_DOUBTFUL_BELOW = -1.4
_DOUBTFUL_YES_OR_NO_BELOW = -1.0
_ONE_WORD_SECS = 1.1
# An expected word replaces the one that Whisper prefers if it is at least this likely, compared with that one.
_SHARE_AGAINST_NONSENSE, _SHARE_AGAINST_SENSE = 0.012, 0.4
_BIAS_REMOVED = 0.75
_CHANCE_OF_NO = 0.08
_SURE_OF_FIRST_WORD = 0.25
_MAX_WORDS_A_SEC = 4.5
_HINTED = ("yes_or_no", "number", "time", "day", "option", "digits")


@dataclass(frozen=True)
class _Decoded:
    text: str
    log_chance: float
    no_speech: float
    first_token: NDArray[np.float32]
    """The chance of each token to be the first."""


class Decoder:
    def __init__(self, model: Any, language: Language) -> None:
        from faster_whisper.tokenizer import Tokenizer

        self._model, self._language = model, language
        self._tokenizer = Tokenizer(model.hf_tokenizer, model.model.is_multilingual, "transcribe", language.code)
        self._bias = lru_cache(maxsize=64)(self._chances_in_noise)

    def warm(self) -> None:
        self._decode(self._noise, (), 1)

    def recognize(self, audio: bytes, sample_rate: int, vocabulary: tuple[str, ...], expected: Expected) -> Draft:
        samples = _prepared(audio, sample_rate)
        secs = len(samples) / _RATE
        choices = hints_for(expected, self._language.tag) if expected.kind in _HINTED else ()
        heard = self._decode(encoded := self._encode(samples), choices or vocabulary, secs)
        if heard.no_speech > _NO_SPEECH:
            return Draft("")
        one_word, maybe_noise = secs <= _ONE_WORD_SECS, bool(choices) and heard.no_speech > _MAYBE_NO_SPEECH
        text = _said_once(heard.text) if one_word else heard.text
        if expected.kind == "yes_or_no":
            return Draft(text, maybe_noise or self._may_be_a_no(heard) or heard.log_chance < _DOUBTFUL_YES_OR_NO_BELOW)
        if one_word and choices and (choice := self._best_choice(text, heard, choices)):
            return Draft(f"{choice}.", maybe_noise)
        if choices and len(text.split()) > _MAX_WORDS_A_SEC * secs:
            heard = self._decode(encoded, vocabulary, secs)  # Whisper was reciting its hints.
            text = heard.text
        # A name is always unlikely, and its read-back checks it.
        return Draft(text, expected.kind != "name" and heard.log_chance < _DOUBTFUL_BELOW)

    def _may_be_a_no(self, heard: _Decoded) -> bool:
        no = self._language.phrases.no
        chance = self._chances(heard, (no,)).get(no, 0)
        unsure = chance > _CHANCE_OF_NO or heard.first_token.max() < _SURE_OF_FIRST_WORD
        return unsure and judge(heard.text, self._language).consents

    def _best_choice(self, text: str, heard: _Decoded, choices: tuple[str, ...]) -> str | None:
        """Scores the expected words by their first token. Whisper favours some whatever it hears, which is undone."""
        is_counting, is_one_word = text.count(",") > 2, len(re.findall(r"\w+", text)) == 1
        is_choice = is_one_word and _key(text) in map(_key, choices)
        if names_a_value(text, self._language) and not (is_counting or is_choice):
            return None
        chances, bias = self._chances(heard, choices), self._bias(choices)
        if not (best := max(chances, key=lambda each: chances[each] / bias[each] ** _BIAS_REMOVED, default=None)):
            return None
        if is_choice:
            return best if _key(text) in map(_key, chances) else None
        least = _SHARE_AGAINST_SENSE if means_something(text, self._language) else _SHARE_AGAINST_NONSENSE
        return best if is_counting or chances[best] >= least * float(heard.first_token.max()) else None

    def _chances(self, heard: _Decoded, choices: tuple[str, ...]) -> dict[str, float]:
        """Leaves out a choice that has several words, or that begins like another."""
        firsts = {each: self._first_tokens(each) for each in choices if " " not in each}
        every = [token for tokens in firsts.values() for token in tokens]
        own = {each: list(tokens) for each, tokens in firsts.items() if all(every.count(x) == 1 for x in tokens)}
        return {each: float(heard.first_token[tokens].sum()) + 1e-9 for each, tokens in own.items()}

    def _first_tokens(self, word: str) -> set[int]:
        forms = sorted((self._tokenizer.encode(f" {each}") for each in (word, word.title(), in_figures(word))), key=len)
        return {tokens[0] for tokens in forms if len(tokens) == len(forms[0])}

    def _chances_in_noise(self, choices: tuple[str, ...]) -> Mapping[str, float]:
        return self._chances(self._decode(self._noise, choices, 0), choices)

    @cached_property
    def _noise(self) -> Any:
        burst = np.random.default_rng(0).normal(0, 3000, 3000) * np.hanning(3000)
        return self._encode(_prepared(burst.astype(np.int16).tobytes(), 8000))

    def _encode(self, samples: NDArray[np.float32]) -> Any:
        from ctranslate2 import StorageView

        window_secs = min(30, max(_MIN_WINDOW_SECS, math.ceil(len(samples) / _RATE) + 3))
        features = self._model.feature_extractor(np.pad(samples, (0, window_secs * _RATE - len(samples))))
        batch = np.ascontiguousarray(features[None, :, : window_secs * _FRAMES_PER_SEC])
        return self._model.model.encode(StorageView.from_array(batch))

    def _decode(self, encoded: Any, hints: tuple[str, ...], secs: float) -> _Decoded:
        hint = self._tokenizer.encode(" " + ", ".join(hints) + ".")[-_MAX_HINT_TOKENS:] if hints else []
        prompt = self._model.get_prompt(self._tokenizer, hint, without_timestamps=True)
        # The limit stops the repetition that unintelligible audio causes. CTranslate2 generates at most half of it.
        most = 12 + 9 * math.ceil(secs)
        (result,) = self._model.model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=min(448, len(prompt) + max(len(prompt), 2 * most)),
            return_no_speech_prob=True,
            return_scores=True,
            return_logits_vocab=True,
        )
        logits = np.array(result.logits[0][0])
        chances = np.exp(logits - logits.max())
        text = str(self._tokenizer.decode(result.sequences_ids[0])).strip()
        return _Decoded(text, result.scores[0], result.no_speech_prob, chances / chances.sum())


def _prepared(audio: bytes, sample_rate: int) -> NDArray[np.float32]:
    """Whisper hears a short word best at an ordinary level, and at the very start of its window."""
    samples = soxr.resample(np.frombuffer(audio, np.int16) / np.float32(32768), sample_rate, _RATE)[: 30 * _RATE]
    size = _RATE // _FRAMES_PER_SEC
    levels = np.pad(samples, (0, size - len(samples) % size)).reshape(-1, size).std(axis=1)
    first = int((levels >= levels.max() / 25).argmax())
    samples = samples[max(0, first - _LEAD_IN_FRAMES) * size :]
    return np.asarray(samples * (_PEAK / max(0.01, np.abs(samples).max(initial=0))), np.float32)


def _said_once(text: str) -> str:
    """In a short window Whisper often writes a lone word twice."""
    return re.sub(r"^(\w+)(?:\W+\1\b)+", r"\1", text, flags=re.I)


def _key(word: str) -> str:
    return in_figures(re.sub(r"\W", "", word))
