"""Keeps side chats as records under refs/smith/chats/, each with a scratch folder."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Callable
from pathlib import Path

from smithgit import config
from smithgit.git import siblings
from smithgit.git.checkout import Checkout
from smithgit.model.chat import Chat, ChatState
from smithgit.model.records import to_fields
from smithgit.model.ticket import Actor
from smithgit.store.records import Collection, RecordError, new_id
from smithgit.store.typed import TypedCollection
from smithgit.support import files, times
from smithgit.support.errors import Refusal
from smithgit.tickets import brief, text

LISTING = "git smith chat list"


def hand_over(
    checkout: Checkout, actor: Actor, title: str, words: str, needs_sign_off: bool = False
) -> Chat:
    """Open a side chat, with an empty scratch folder."""
    title, words = text.line(title, "title"), text.required(words, "brief", text.BODY_LIMIT)
    manager = text.signature(actor)
    chat = Chat(new_id("s"), title, words, manager, times.precise_stamp(), needs_sign_off)
    record = _chats(checkout).create(chat.id, to_fields(chat), f"Hand over, by {manager}")
    scratch(checkout, chat).mkdir(parents=True, mode=0o700, exist_ok=True)
    _sweep(checkout)
    return chat._replace(revision=record.commit)


def report(checkout: Checkout, actor: Actor, id: str, words: str) -> Chat:
    words = text.required(words, "report", text.BODY_LIMIT)

    def change(chat: Chat) -> Chat:
        _require(chat, ChatState.OPEN, "has its report already")
        state = ChatState.WAITING if chat.needs_sign_off else ChatState.REPORTED
        return chat._replace(state=state, report=words, reporter=text.signature(actor))

    return _update(checkout, id, f"Report, by {text.signature(actor)}", change)


def sign_off(checkout: Checkout, actor: Actor, id: str, revision: str | None = None) -> Chat:
    """Releases a report to the manager. The caller must ensure that the operator decided this.

    If ``revision`` is given, a report that has changed since then is refused.
    """

    def change(chat: Chat) -> Chat:
        _require(chat, ChatState.WAITING, "has no report that waits for a sign-off")
        if revision not in (None, chat.revision):
            raise Refusal(f"{chat.id} has changed", f"look again: git smith chat show {chat.id}")
        return chat._replace(
            state=ChatState.REPORTED, feedback="", signed_off_by=text.signature(actor)
        )

    return _update(checkout, id, f"Sign off, by {text.signature(actor)}", change)


def send_back(checkout: Checkout, actor: Actor, id: str, reason: str) -> Chat:
    """Reopen a chat whose report waits. The reason becomes part of its prompt."""
    reason = text.required(reason, "reason")

    def change(chat: Chat) -> Chat:
        _require(chat, ChatState.WAITING, "has no report that waits for a sign-off")
        return chat._replace(state=ChatState.OPEN, report="", reporter="", feedback=reason)

    return _update(checkout, id, f"Send back, by {text.signature(actor)}", change)


def get(checkout: Checkout, actor: Actor, id: str) -> Chat:
    chats = _chats(checkout)
    return _seen_by(actor, chats.load(_resolve(chats, id)))


def scan(checkout: Checkout, actor: Actor) -> tuple[list[Chat], list[RecordError]]:
    """Every chat, the newest first, and an error for each that cannot be read."""
    chats = _chats(checkout)
    found, errors = chats.scan_as(lambda record: _seen_by(actor, chats.value(record)))
    return sorted(found, key=lambda chat: chat.created, reverse=True), errors


def scratch(checkout: Checkout, chat: Chat) -> Path:
    return siblings.chats(checkout) / chat.id


def prompt(checkout: Checkout, chat: Chat, ending: str = "") -> str:
    """Returns the prompt that starts the side chat. An ``ending`` says how else to report."""
    parts = [
        f"# {chat.title}",
        f"You are the side chat {chat.id}, and this is the brief from {chat.manager}:",
        brief.quoted(chat.brief),
        chat.feedback and f"The operator sent your last report back:\n\n{chat.feedback}",
        f"Keep your working files in {scratch(checkout, chat)}.",
        ending
        or "Others share the checkout, so "
        "stage paths by name, and leave the worktrees of runs alone. When you are done, use the "
        f"tool report_back, or run: git smith chat report {chat.id} TEXT",
    ]
    return "\n\n".join(filter(None, parts))


def _sweep(checkout: Checkout) -> None:
    """Delete the scratch folders of reported chats that were left alone for `records.days`."""
    root, chats = siblings.chats(checkout), _chats(checkout)
    with contextlib.suppress(OSError, config.ConfigError):  # the next hand-over tries again
        if not (days := config.load(checkout)["records.days"]):
            return
        for chat in chats.values()[0]:
            if chat.state == ChatState.REPORTED and _is_untouched(root / chat.id, days * 86400):
                shutil.rmtree(root / chat.id, ignore_errors=True)


def _is_untouched(folder: Path, seconds: float) -> bool:
    if not folder.is_dir() or files.age(folder) <= seconds:
        return False
    return all(files.age(path) > seconds for path in folder.rglob("*"))


def _seen_by(actor: Actor, chat: Chat) -> Chat:
    is_held = chat.state == ChatState.WAITING and not actor.is_person
    return chat._replace(report="") if is_held else chat


def _require(chat: Chat, state: ChatState, problem: str) -> None:
    if chat.state != state:
        raise Refusal(f"{chat.id} {problem}", f"see: git smith chat show {chat.id}")


def _update(checkout: Checkout, id: str, reason: str, change: Callable[[Chat], Chat]) -> Chat:
    chats = _chats(checkout)
    return chats.change(_resolve(chats, id), reason, change)


def _chats(checkout: Checkout) -> TypedCollection[Chat]:
    return TypedCollection(checkout, "chats", Chat, _invalid_field)


def _resolve(chats: Collection, typed: str) -> str:
    return chats.complete("side chat", typed, LISTING)


def _invalid_field(chat: Chat, name: str) -> str | None:
    """Checks the id. It names a folder, so it must match the record's name and hold no path."""
    return None if chat.id == name and name.removeprefix("s-").isalnum() else "id"
