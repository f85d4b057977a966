"""Rewrites the many ways of limiting a time as "before three" or "after three"."""

import re

_CLOCK = r"(?:about |around )?((?:(?:half|quarter) past )?\d\d?(?:[: ]\d\d)?(?: ?[ap]m| o'clock)?)\b"
IS_BUSY = (
    r"\b(?:(?:i|we|he|she) (?:\w+ly |always )?(?:works?|teach|teaches)"
    r"|(?:i'm|we're|he's|she's|am|is|are|(?<!to )be) (?:\w+ly |always )?"
    r"(?:busy|away|tied up|working|teaching|on holiday|on vacation|out of town|at (?:work|school)|in class)"
    r"|(?:have|has|got) (?:an? )?(?:work|school|class|classes|meetings?))"
)
"""Says for certain that the caller cannot come. Before "until", any word of `_BUSY` is enough."""
_BUSY = re.compile(
    r"\b(?:busy|away|tied up|(?<!off )work|works|working|teach\w*|class\w*|school|meetings?|shift|asleep|out)\b"
)
_NEGATED = re.compile(r"\b(?:not|no|nothing|never|cannot)\b|n't\b")
_FINISHING = r"(?:finish|finishes|ends?|gets? (?:off|out)(?: of)?)"


def _said_before(match: re.Match[str]) -> str:
    return re.split(r"[,.]|\b(?:but|so|because)\b", match.string[: match.start()])[-1]


def _is_ruled_out(match: re.Match[str]) -> bool:
    """True for the time in "I work until three" and "I'm not free until three", but not "I don't work until three"."""
    clause = _said_before(match)
    return bool(re.search(_FINISHING, clause)) or bool(_BUSY.search(clause)) != bool(_NEGATED.search(clause))


# The commas keep a "not" that has been dealt with here from refusing the time again.
def _until(match: re.Match[str]) -> str:
    return f", {'after' if _is_ruled_out(match) else 'before'} {match[1]}"


def _onwards(match: re.Match[str]) -> str:
    return f", {'before' if _is_ruled_out(match) else 'after'} {match[1]}"


def _from_until(match: re.Match[str]) -> str:
    return f", after {match[2]}" if _is_ruled_out(match) else f"from {match[1]} to {match[2]}"


def as_before_or_after(text: str) -> str:
    # In "before two, because school ends at three", the second time is only the reason.
    finishes = "" if re.search(r"\b(?:before|after|by) \d", text) else r", after \1"
    text = re.sub(rf"\b{_FINISHING}(?: work| school)? at {_CLOCK}", finishes, text)
    text = re.sub(rf"\bno earlier than {_CLOCK}", r"after \1", text)
    text = re.sub(rf"\bno later than {_CLOCK}", r"before \1", text)
    text = re.sub(rf"{_CLOCK} (?:(?:or|and) (?:earlier|before(?! \d))|at the latest)", r"before \1", text)
    text = re.sub(rf"{_CLOCK} (?:or|and) (?:later|after(?! \d))", r"after \1", text)
    text = re.sub(rf"(?:from )?{_CLOCK} (?:onwards?|on(?=[.,!]|$| please| is))", _onwards, text)
    text = re.sub(rf"(?:from |between )?{_CLOCK} (?:until|till) {_CLOCK}", _from_until, text)
    text = re.sub(rf"(?:(?<=time )|(?<=thing ))(?:from|past) {_CLOCK}(?!\S* (?:[ap]m )?to )", _onwards, text)
    return re.sub(rf"\b(?:until|till) {_CLOCK}", _until, text)
