"""Works out which tool or other agent an utterance is for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bot.guided.parameters import takes
from bot.guided.utterance import Utterance
from bot.tools.tool import Tool
from flows.file.schema import Agent, Flow
from flows.file.translations import all_phrases
from flows.languages import Language

# A date alone outweighs another agent's phrase ("Saturday"), but not that phrase together with a hint.
_PHRASE, _DATE, _AGENT_PHRASE, _HINT = 4, 2.5, 2, 1


@dataclass(frozen=True)
class Intent:
    tool: Tool | None
    handoff: str | None = None
    """The other agent that is wanted. `tool` is then one of that agent's."""
    explicit: bool = False
    """Named by a tool's own phrase, and so worth leaving another task for."""


def _score(tool: Tool, said: Utterance) -> float:
    hints = said.asks_for(tool.guide.hints, f"hint.{tool.name}")
    named = _PHRASE * bool(said.asks_for(tool.guide.phrases, f"tool.{tool.name}"))
    if named and tool.name == "business_facts" and not said.wants_to_know:
        wants_visit = said.has("wants_visit") or (said.tells_a_story and said.when().dates)
        named = 0 if wants_visit else named
    return named + (_HINT + hints / 100 if hints else 0)


def _best(agent: Agent, tools: Mapping[str, Tool], said: Utterance) -> tuple[Tool | None, float]:
    scored = [(tools[name], _score(tools[name], said)) for name in agent.tools if name in tools]
    tool, score = max(scored, key=lambda each: each[1], default=(None, 0))
    return (tool if score else None), score


def _for_a_date(agent: Agent, tools: Mapping[str, Tool], said: Utterance) -> Tool | None:
    """Returns the tool that a bare day or time most likely means, which is a booking if there is one."""
    when = said.when()
    kind = "date" if when.dates or when.unclear else "time" if when.times or when.window else None
    dated = [tools[name] for name in agent.tools if name in tools and kind and takes(tools[name], kind)]
    return min(dated, key=lambda tool: (not tool.writes, len(tool.guide.options_from)), default=None)


def requests_of(agent: Agent, language: Language) -> dict[str, str]:
    """Returns what the agent's appointment tools are called, if it has both a new one to make and old ones to find."""
    own = {name: word for name, word in language.lines.guided.requests.items() if name in agent.tools}
    return own if {"book_appointment", "list_appointments"} <= own.keys() else {}


def request_chosen(said: Utterance, names: Iterable[str]) -> str | None:
    """Reads the answer to "book, change, cancel or check?". A booking is meant only if nothing else is."""
    chosen = [name for name in names if said.asks_for((), f"tool.{name}") or said.asks_for((), f"choice.{name}")]
    return min(
        chosen, key=lambda name: (not said.asks_for((), f"tool.{name}"), name == "book_appointment"), default=None
    )


def recognise(
    said: Utterance, flow: Flow, agent: Agent, tools: Mapping[str, Tool], *, may_hand_over: bool
) -> Intent | None:
    best, score = _best(agent, tools, said)
    explicit, addressed = score >= _PHRASE, bool(said.asks_for(all_phrases(agent.phrases)))
    own = [tools[name] for name in agent.tools if name in tools]
    if not best and (best := _for_a_date(agent, tools, said)):
        score = _DATE
    elif best or (len(own) == 1 and (addressed or not may_hand_over)):
        best, score = best or own[0], score + _AGENT_PHRASE * addressed
    intent = Intent(best, explicit=explicit) if best else None

    for name in agent.handoffs if may_hand_over else ():
        other = flow.agents_data.get(name) or Agent(phrases=(name,))
        tool, by_tool = _best(other, tools, said)
        if not tool and (dated := _for_a_date(other, tools, said)) and dated.writes:
            tool, by_tool = dated, _HINT
        if (theirs := by_tool + _AGENT_PHRASE * bool(said.asks_for(all_phrases(other.phrases)))) > score:
            intent, score = Intent(tool, name, explicit=by_tool >= _PHRASE), theirs
    return intent
