"""Finds the records that can be deleted: those that have ended and that nothing needs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from smithgit.git import history, objects, refs, siblings
from smithgit.git.checkout import Checkout
from smithgit.memory import ledger
from smithgit.model.chat import ChatState
from smithgit.model.marker import WorkflowState
from smithgit.model.ticket import CLOSED, TicketState
from smithgit.sharing import validation
from smithgit.sharing.remote import Key
from smithgit.store.merge import Fields
from smithgit.store.records import FILE, Collection, Record, RecordError
from smithgit.workflow.branches import Branches

# The kind of the records in each folder under refs/smith/.
FOLDERS = {"workflows": "markers", "archive": "markers"} | {
    kind: kind for kind in ("tickets", "assets", "ledger", "chats", "descriptions", "forgotten")
}
PROJECT_REFS = ("refs/heads", "refs/remotes", "refs/tags")
_MENTION = re.compile(r"(?=([a-z]-[0-9a-z]+))")


class StoredRecord(NamedTuple):
    key: Key
    ref: str
    commit: str
    changed: int  # when, in seconds of the epoch
    fields: Fields


class _Commit(NamedTuple):
    id: str
    parents: list[str]
    detail: str


def has_ended(checkout: Checkout, kind: str, fields: Fields) -> bool:
    """Whether a record is closed. Unknown states count as open, and stateless kinds as closed."""
    match kind:
        case "markers":
            return bool(fields.get("outcome"))
        case "tickets":
            return fields.get("state") in CLOSED
        case "chats":
            return fields.get("state") == ChatState.REPORTED
        case "ledger":
            return _is_retired(checkout, fields)
    return True


def mentions(fields: Fields) -> set[str]:
    """Returns every string in the fields that looks like a record id."""
    return set(_MENTION.findall(json.dumps(fields, default=str, skipkeys=True)))


def change_times(checkout: Checkout, *places: str) -> dict[str, int]:
    """Returns when each record under these ref prefixes last changed."""
    return refs.commit_times(checkout.git, *places)


def with_change(checkout: Checkout, reason: str, entries: list[StoredRecord]) -> set[Key]:
    """Returns the keys of the entries whose history has a change with this reason."""
    changes = _walk(checkout, (each.commit for each in entries), "subject")
    commits = _with_descendants({each.id for each in changes if each.detail == reason}, changes)
    return {each.key for each in entries if each.commit in commits}


class RecordInventory:
    """A snapshot of all the records in this clone."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self.entries: list[StoredRecord] = []
        self.unreadable: list[RecordError] = []
        scans = {folder: Collection(checkout, folder).scan() for folder in FOLDERS}
        # Read last, so that a record's time is never older than its state.
        times = change_times(checkout, *(f"refs/smith/{folder}/" for folder in FOLDERS))
        for folder, (records, errors) in scans.items():
            collection = Collection(checkout, folder)
            self.unreadable += errors
            for name, commit, fields in records:
                key = Key(FOLDERS[folder], str(fields.get("id")) if folder == "workflows" else name)
                if (ref := collection.ref(name)) in times:
                    self.entries.append(StoredRecord(key, ref, commit, times[ref], fields))

    def deletable(self, candidates: Iterable[StoredRecord]) -> list[StoredRecord]:
        """Returns the candidates that have ended, are unreferenced, and hold no unique commits."""
        ended = [each for each in candidates if self._has_ended(each)]
        if not ended:
            return []
        if self.unreadable:
            error = self.unreadable[0]
            raise RecordError(f"old records stay for as long as {error.cause}", error.hint)
        free = [each for each in ended if not self._is_needed(each)]
        holders = self._sole_holders(free)
        return self._without_needs({each.key: each for each in free if each.ref not in holders})

    def _without_needs(self, to_delete: dict[Key, StoredRecord]) -> list[StoredRecord]:
        """Leaves out the assets and dependencies that remaining tickets still need."""
        kept = [each for each in self.entries if each.key not in to_delete]
        while kept:
            needs = [_needs(each.fields) for each in kept if each.key.kind == "tickets"]
            ids = mentions({"needs": needs})
            keys = (Key(kind, id) for kind in ("tickets", "assets") for id in ids)
            kept = [to_delete.pop(key) for key in keys if key in to_delete]
        return list(to_delete.values())

    def _has_ended(self, entry: StoredRecord) -> bool:
        return has_ended(self._checkout, entry.key.kind, entry.fields)

    def _is_needed(self, entry: StoredRecord) -> bool:
        key, fields = entry.key, entry.fields
        match key.kind:
            case "forgotten":
                return False
            case "descriptions":
                paths = fields["files"] if isinstance(fields.get("files"), dict) else ()
                return any(os.path.dirname(str(path)) in self._folders for path in paths)
            case "chats" if any((self._scratch / key.id).glob("*")):
                return True  # that folder has a limit of its own
            case "assets" if isinstance(versions := fields.get("versions"), list) and versions[1:]:
                return True  # versions that a run wrote exist nowhere else
        # An epic does not list its children, but its progress is computed from them.
        is_child = Key("markers", str(fields.get("parent"))) in self._open
        return is_child or key.id in self._mentioned

    def _sole_holders(self, entries: list[StoredRecord]) -> set[str]:
        """Returns the refs of the entries that hold commits which no branch or tag has."""
        roots = {
            each.ref: each.commit
            for each in entries
            if each.key.kind == "markers" or each.fields.get("state") == TicketState.CANCELLED
        }
        # Merged work may have been squashed, so only its merged copy has to exist.
        copies = {
            each.ref: copy
            for each in entries
            if each.key.kind == "markers" and each.fields["outcome"] == WorkflowState.MERGED
            if (copy := each.fields.get("landed") or each.fields.get("tip"))
            if validation.OBJECT.fullmatch(str(copy))
        }
        lost = validation.absent(self._checkout, ((copy, "commit") for copy in copies.values()))
        roots |= {ref: copy for ref, copy in copies.items() if (copy, "commit") not in lost}
        with_work = self._with_unmerged_work(roots.values())
        return {ref for ref, root in roots.items() if root in with_work}

    def _with_unmerged_work(self, roots: Iterable[str]) -> set[str]:
        """The commits that are, or lead to, a commit of the project that no branch or tag has."""
        unmerged = _walk(self._checkout, roots, "committer", *PROJECT_REFS)
        states = objects.read(self._checkout, [f"{each.id}:{FILE}" for each in unmerged])
        pairs = zip(unmerged, states, strict=True)
        work = {each.id for each, state in pairs if not state or each.detail != objects.SIGNATURE}
        return _with_descendants(work, unmerged)

    @cached_property
    def _open(self) -> dict[Key, Fields]:
        return {each.key: each.fields for each in self.entries if not self._has_ended(each)}

    @cached_property
    def _mentioned(self) -> set[str]:
        claimed = Collection(self._checkout, "claims").names("")
        return mentions({"open": list(self._open.values()), "claimed": claimed})

    @cached_property
    def _folders(self) -> set[str]:
        """The project's folders in HEAD and the trunk. HEAD alone may be old or unrelated."""
        checkout, found = self._checkout, {""}
        branches = Branches(checkout)
        name = branches.configured_trunk()
        for commit in {"HEAD", *(branches.targets(name) if name else ())}:
            found.update(objects.folders_in(checkout.git, commit))
        return found

    @cached_property
    def _scratch(self) -> Path:
        return siblings.chats(self._checkout)


def _walk(checkout: Checkout, tips: Iterable[str], detail: str, *not_in: str) -> list[_Commit]:
    """Lists commits, parents first. ``detail`` is one of ``history.FIELDS``."""
    found = history.walk(checkout.git, tips, "parents", detail, not_in=not_in, oldest_first=True)
    return [_Commit(id, parents.split(), said) for id, (parents, said) in found.items()]


def _with_descendants(ids: set[str], commits: list[_Commit]) -> set[str]:
    found = set(ids)
    for commit in commits:
        if found.intersection(commit.parents):
            found.add(commit.id)
    return found


def _needs(ticket: Fields) -> list[object]:
    is_final = ticket.get("state") == TicketState.DONE and ticket.get("run")
    return [ticket.get("card"), None if is_final else ticket.get("after")]


def _is_retired(checkout: Checkout, fields: Fields) -> bool:
    try:
        lesson = ledger.records(checkout).value(Record(str(fields.get("id")), "", fields))
    except RecordError:
        return False
    return lesson.rating.pruned
