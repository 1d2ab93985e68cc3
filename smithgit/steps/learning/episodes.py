"""Chooses which parts of the session logs to draw lessons from."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from smithgit import config
from smithgit.git.checkout import Checkout
from smithgit.memory import sessions
from smithgit.memory.sessions import LogEntry, Session
from smithgit.model.marker import Marker

WORK = ("edit", "check", "done", "setback")  # a session without these only asked questions
TAKING_BACK = re.compile(r"\bgit (?:revert|reset --hard|restore|smith (?:rollback|undo))(?!\S)")
MAX_EPISODES = 20


class Episode(NamedTuple):
    """A session, or the part of it that came after the last reflection on it."""

    session: str
    entries: list[LogEntry]

    def of(self, *kinds: str) -> list[LogEntry]:
        return [entry for entry in self.entries if entry.kind in kinds]

    @property
    def trouble(self) -> list[LogEntry]:
        return list(filter(is_trouble, self.entries))


def is_trouble(entry: LogEntry) -> bool:
    if entry.kind == "command":
        return is_conflict(entry) or is_revert(entry)
    return entry.kind == "setback" or (entry.kind == "check" and entry.failed)


def is_conflict(command: LogEntry) -> bool:
    return "CONFLICT (" in command.fields.get("output", "")


def is_revert(command: LogEntry) -> bool:
    return not command.failed and bool(TAKING_BACK.search(command.fields.get("text", "")))


def named(checkout: Checkout, name: str) -> Episode:
    """Return the part of a session not yet reflected on, or else all of it."""
    session = sessions.find(checkout, name)
    new = unreflected(session)
    return new if new.of(*WORK) else Episode(session.id, session.entries)


def waiting(found: Iterable[Session], failures_only: bool) -> Iterator[Episode]:
    for episode in map(unreflected, found):
        if episode.trouble if failures_only else episode.of(*WORK):
            yield episode


def unreflected(session: Session) -> Episode:
    marks = [at for at, entry in enumerate(session.entries, 1) if entry.kind == "reflection"]
    return Episode(session.id, session.entries[max(marks, default=0) :])


def is_automatic(settings: config.Config) -> bool:
    return bool(settings["ledger.enabled"] and settings["ledger.auto_reflect"])


def offer(checkout: Checkout, marker: Marker) -> str:
    """Name the command to reflect on an attended workflow, if something went wrong in it."""
    if not is_automatic(config.load(checkout)):
        return ""
    since = sessions.recent(checkout, datetime.fromisoformat(marker.started))
    options = [
        f"--session={episode.session}"
        for episode in map(unreflected, since)
        if any(each.branch == marker.branch and is_trouble(each) for each in episode.entries)
    ]
    command = shlex.join(["git", "smith", "reflect", "--prompt", *options[:MAX_EPISODES]])
    advice = f"This work met trouble. When it is over, mention that `{command}` notes its lessons."
    return f"{advice} Do not ask." if options else ""
