"""Whether a lone word has a meaning of its own, and so is unlikely to be an expected answer that was misheard."""

import re

from flows.languages import Language
from flows.languages.english.numbers import in_figures
from flows.languages.when import SOME_DAY
from flows.meanings import Expected
from flows.recognition.emergencies import emergency_in
from flows.recognition.people import asks_for_person
from flows.recognition.reading import read
from flows.recognition.sounds import aside_in, has_words

_SHORT_WORDS = 2


def may_be_a_misheard_value(text: str, expected: Expected) -> bool:
    return expected.is_value and len(text.split()) <= _SHORT_WORDS


def names_a_value(text: str, language: Language) -> bool:
    return bool(re.search(r"\d", in_figures(text)) or language.read_when(text, SOME_DAY))


def means_something(word: str, language: Language) -> bool:
    said = read(word, language)
    return bool(
        not has_words(word)
        or any(
            map(
                said.has,
                ("refusal", "again", "question", "tool.cancel_appointment", "place_alone", "asks_of_us", "thanks"),
            )
        )
        or aside_in(word, language)
        or asks_for_person(word, language)
        or emergency_in(word, language)
    )
