"""Draws lessons from a run that had trouble. A failure here never fails the run."""

from __future__ import annotations

from datetime import UTC, datetime

from smithgit.memory import sessions
from smithgit.runs.execution import agent_calls
from smithgit.runs.execution.state import RunState
from smithgit.runs.limits import Failure
from smithgit.runs.ticket_runs import TicketChanged
from smithgit.steps.learning import episodes, reflect
from smithgit.support import crash


def draw_lessons(state: RunState) -> None:
    if not episodes.is_automatic(state.settings):
        return
    try:
        _reflect(state)
    except TicketChanged:
        raise
    except Exception as error:
        cause = error if isinstance(error, Failure) else crash.explain(error)
        state.tell(f"goes on without lessons: {cause}")


def _reflect(state: RunState) -> None:
    checkout, id = state.project.checkout, state.run.id
    session = sessions.Session(id, sessions.of_session(checkout, id))
    episode = episodes.unreflected(session)
    # Tickets of one night often conflict, which says nothing of how either was done.
    if all(each.fields.get("cause") == "conflict" for each in episode.trouble):
        return
    prompt = reflect.prompt(checkout, episode, state.prompts.say(reflect.NODE))
    model = state.settings["ledger.reflection_model"]
    reply = agent_calls.ask_read_only(state, reflect.NODE, prompt, reflect.ReflectionAnswer, model)
    if reply.outcome != "ok":
        raise Failure(reply.message)
    learnt = reflect.learn(checkout, episode, reply.answer, datetime.now(UTC))
    for lesson in (*learnt.added, *learnt.reinforced):
        state.tell(f"learnt {lesson.id}: {lesson.title}")
