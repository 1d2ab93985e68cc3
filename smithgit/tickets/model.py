"""What a ticket is. Times are UTC in the form of ``markers.now``, so they sort as text."""

from __future__ import annotations

from typing import Any, NamedTuple

STATES = (
    "idea",
    "todo",
    "proposed",
    "ready",
    "running",
    "waiting",
    "landed",
    "done",
    "failed",
    "blocked",
    "cancelled",
)
PRIORITIES = ("critical", "high", "medium", "low")  # the most urgent first
PEOPLE = ("operator", "member")  # the roles whose word overrides a ticket's body
ROLES = (*PEOPLE, "model", "app")
PLUG_ROLES = ("reference", "target")


class Actor(NamedTuple):
    role: str
    name: str

    @property
    def is_person(self) -> bool:
        return self.role in PEOPLE


class Comment(NamedTuple):
    id: str
    at: str
    role: str
    author: str
    text: str


class Plug(NamedTuple):
    asset: str
    version: str | None = None  # None until the go pins it
    role: str = "reference"


class Go(NamedTuple):
    at: str
    by: str


class Card(NamedTuple):
    template: str = "ticket-completion"
    assets: tuple[Plug, ...] = ()
    note: str = ""  # for the operator; no run sees it
    go: Go | None = None


class Ticket(NamedTuple):
    id: str
    title: str
    body: str = ""
    state: str = "idea"
    priority: str = "medium"
    after: tuple[str, ...] = ()  # the ids of the tickets that it depends on
    not_before: str | None = None
    created: str = ""
    author: str = ""
    comments: tuple[Comment, ...] = ()
    card: Card = Card()
    branch: str | None = None
    run: dict[str, Any] | None = None  # the runner's own notes, in plain YAML types
    outcome: str | None = None  # one line on how its last run ended
    revision: str | None = None  # the record's commit that this was read from; not stored
