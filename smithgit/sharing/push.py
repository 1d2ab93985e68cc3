"""Sends this clone's records. One that may not go is held back, and the rest still do."""

from __future__ import annotations

from collections.abc import Collection as Several
from typing import NamedTuple

from smithgit.errors import Refusal, SmithError
from smithgit.git import objects
from smithgit.git.program import line_separated
from smithgit.secrets.scan import ALLOW
from smithgit.sharing import claims, retention, screening, vetting
from smithgit.sharing.outgoing import Outgoing
from smithgit.sharing.pull import Pulled, catch_up, pull
from smithgit.sharing.remote import KINDS, LEASES, Key, Remote, Sides, differing, fields_of
from smithgit.store.merge import Fields
from smithgit.store.records import Collection, RecordError

TRIES = 8


class Parcel(NamedTuple):
    changes: dict[Key, str | None]  # each record's next commit on the remote; None deletes it
    held: dict[Key, SmithError]
    unpushed: list[str]  # the branches whose commits stay here


class Pushed(NamedTuple):
    sent: list[Key]
    failed: list[SmithError]
    unpushed: list[str]
    pulled: Pulled


def push(remote: Remote, only: Several[str] | None = None) -> Pushed:
    """Pulls first, and again whenever another clone gets there first. ``only`` are ids."""
    sent: list[Key] = []
    with remote.lock:
        pulled, unchanged = catch_up(remote)
        sides = unchanged or remote.sides()
        beyond = retention.beyond_limits(remote, sides) if only is None else set()
        for _ in range(TRIES):
            leased = claims.covered(remote.checkout)
            ids = {key.id for key in sides.local} if only is None else set(only)
            parcel = pack(remote, sides, ids - leased - beyond)
            refused = remote.send(sides, parcel.changes)
            sent += [key for key, new in parcel.changes.items() if new and key not in refused]
            if not refused:
                break
            later = pull(remote)
            clashes = pulled.clashes | later.clashes
            pulled = Pulled(pulled.changed + later.changed, clashes, later.skipped)
            before, sides = sides, remote.sides()
            if all(before.fetched.get(key) == sides.fetched.get(key) for key in refused):
                break
        if only is None and sides.expired:
            retention.trim(remote)
    failed = [*parcel.held.values(), *rejections(remote, refused)]
    return Pushed(sent, failed + ([] if only else [*sides.unreadable]), parcel.unpushed, pulled)


def rejections(remote: Remote, refused: dict[Key, str]) -> list[Refusal]:
    """One for each reason."""
    by_reason: dict[str, list[str]] = {}
    for key, reason in refused.items():
        by_reason.setdefault(reason, []).append(key.id)
    hint = "nothing is lost; check that you may push to refs/smith/ there, and try again"
    errors = []
    for reason, (first, *others) in by_reason.items():
        more = f" and {len(others)} more" if others else ""
        errors.append(Refusal(f"{remote.name} rejected {first}{more}: {reason}", hint))
    return errors


def pack(remote: Remote, sides: Sides, ids: Several[str]) -> Parcel:
    """Write the commits that bring these records up to date on the remote."""
    held: dict[Key, SmithError] = {}
    states, agreed = _changed(remote, sides, ids, held)
    outgoing = Outgoing(remote, states)
    shared = {}
    for key in states:
        try:
            if (fields := outgoing.state(key, agreed[key])) != agreed[key]:
                shared[key] = fields
        except Refusal as refusal:
            held[key] = refusal

    carried = {key: _carried(remote, key, fields, agreed[key]) for key, fields in shared.items()}
    leaks = screening.in_commits(remote, carried)
    leaks |= {key: leak for key, fields in shared.items() if (leak := screening.in_fields(fields))}
    for key, leak in leaks.items():
        del shared[key]
        hint = f'take it out, mark its line with "{ALLOW}", or run: git smith forget {key.id}'
        held[key] = Refusal(f"{key.id} stays here, since {leak}", hint)

    changes: dict[Key, str | None] = {}
    chains = _Chains(remote, sides, [key for key in shared if not carried[key]])
    for key, fields in shared.items():
        if fields == states[key] and chains.is_clean(key):
            changes[key] = sides.local[key]
        else:
            old, collection = sides.fetched.get(key), Collection(remote.checkout, key.kind)
            changes[key] = collection.draft(fields, old, chains.reason(key), carried[key])
    tombstones = (id for kind, id in sides.local if kind == "forgotten" and id in ids)
    doomed = (Key(kind, id) for id in tombstones for kind in (*KINDS, LEASES))
    changes |= {key: None for key in doomed if key.kind != "forgotten" and key in sides.fetched}
    return Parcel(changes, held, outgoing.unpushed)


def _changed(
    remote: Remote, sides: Sides, ids: Several[str], held: dict[Key, SmithError]
) -> tuple[dict[Key, Fields], dict[Key, Fields]]:
    """The local and the remote state of each sound record that may have news."""
    local, agreed, fetched, *_ = sides
    moved = [
        key
        for key, commit in local.items()
        # An open workflow may have been merged, which its marker does not show.
        if (commit != agreed.get(key) or key not in fetched or key in sides.opened)
        and key.id in ids
    ]
    shared = [key for key in moved if key in agreed and key in fetched and key not in sides.opened]
    pairs = {key: (local[key], agreed[key]) for key in shared}
    same = pairs.keys() - differing(remote.checkout, pairs)
    due = [key for key in moved if key not in same]
    read = remote.read((key, side[key]) for key in due for side in (local, agreed) if key in side)
    ours, theirs = {}, {}
    for key in due:
        try:
            fields = fields_of(read[local[key]])
            vetting.check(remote.checkout, key, fields)
            old = fields_of(read[agreed[key]]) if key in agreed and key in fetched else {}
            if key not in fetched or fetched[key] == agreed.get(key):
                ours[key], theirs[key] = fields, old
            elif fields != old:
                cause = f"{key.id} stays here, since its state on {remote.name} was not taken in"
                held[key] = Refusal(cause, "see: git smith pull")
        except RecordError as error:
            held[key] = error
    return ours, theirs


def _carried(remote: Remote, key: Key, fields: Fields, agreed: Fields) -> list[str]:
    """The commits by which the record brings along the objects that it names."""
    there = vetting.named(key, agreed) if agreed else {}
    return [
        id if kind == "commit" else objects.write_commit(remote.checkout, id, [], key.id)
        for id, kind in vetting.named(key, fields).items()
        if id not in there
    ]


class _Chains:
    """The local changes that the remote has not seen.

    They go as they are, with their history, if that sends no commit and no secret. Otherwise one
    commit with the present state stands for them.
    """

    def __init__(self, remote: Remote, sides: Sides, keys: list[Key]) -> None:
        request = line_separated(sides.local[key] for key in keys)
        query = ("rev-list", "--first-parent", "--no-commit-header", "--format=%H %P%x00%s")
        listing = remote.checkout.git(*query, "--stdin", stdin=request) if keys else ""
        rows = (line.partition("\0") for line in listing.split("\n") if line)
        self._commits = {ids[:40]: (ids.split()[1:], subject) for ids, _, subject in rows}
        self._sides = sides
        self._unseen = {key: self._since_fetched(key) for key in keys}
        self._states = remote.read((key, each) for key in keys for each in self._unseen[key])

    def is_clean(self, key: Key) -> bool:
        commits = self._unseen.get(key, [])
        return bool(commits) and not any(
            isinstance(state := self._states[commit], RecordError)
            or screening.in_fields([state.fields, self._commits[commit][1]])
            for commit in commits
        )

    def reason(self, key: Key) -> str:
        _, latest = self._commits.get(self._sides.local[key], ([], ""))
        return latest if latest and not screening.in_fields(latest) else "Share"

    def _since_fetched(self, key: Key) -> list[str]:
        """Empty unless they lead straight to the remote's commit, and keep no other."""
        commit: str | None = self._sides.local[key]
        found, goal = [], self._sides.fetched.get(key)
        while commit and commit != goal:
            parents = self._commits[commit][0]
            if parents[1:]:
                return []
            found.append(commit)
            commit = parents[0] if parents else None
        return found if commit == goal else []
