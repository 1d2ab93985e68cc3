"""Keeps records within `records.days` and `records.workflows`.

Expiry leaves no tombstone, so it deletes no other clone's copy. A clone goes by its own config. A
remote goes by the config on its trunk, which is the same for all who push there, so none of them
sends back what another has trimmed. Where a limit cannot be read, all is kept.
"""

from __future__ import annotations

import contextlib

from smithgit.git import refs, siblings
from smithgit.git.checkout import Checkout
from smithgit.git.refs import Swap
from smithgit.model.ticket import TicketState
from smithgit.sharing import expirable, membership
from smithgit.sharing.expirable import RecordInventory, StoredRecord
from smithgit.sharing.limits import Limits
from smithgit.sharing.remote import (
    COPIES,
    LEASES,
    OUTBOX,
    Key,
    RecordRefs,
    Remote,
    copies_of,
    differing,
    exclusive,
)
from smithgit.sharing.validation import ID
from smithgit.store import untrusted
from smithgit.store.merge import Fields, omit
from smithgit.store.records import Collection, Record
from smithgit.support import lock
from smithgit.support.errors import SmithError
from smithgit.workflow.branches import Branches


def sweep(checkout: Checkout, dry_run: bool = False) -> list[StoredRecord]:
    """Deletes this clone's expired records, and refs and locks that are no longer needed."""
    limits = Limits.in_clone(checkout)
    with exclusive(checkout):
        names = Branches(checkout).remotes
        shared = _shared_with(checkout, names)
        due = _due(checkout, limits, shared)
        if not dry_run:
            due = due if _expire(checkout, due, shared) else []
            _tidy(checkout, limits, names, shared)
    return due


def beyond_limits(remote: Remote, sides: RecordRefs) -> set[str]:
    """Returns the ids of records that the remote has expired, which must not be pushed again."""
    if not (dropped := (sides.agreed.keys() - sides.fetched.keys()) & sides.local.keys()):
        return set()
    try:
        due = _due(remote.checkout, Limits.on_remote(remote), {remote: sides})
    except SmithError:
        return set()
    return {each.key.id for each in due if each.key in dropped}


def trim(remote: Remote) -> None:
    """Deletes from the remote the records that expired here and are past its limits too."""
    sides, prefix = remote.sides(), f"{copies_of(remote.name)}fetched/"
    gone = {key for key in sides.expired if sides.fetched.get(key) == sides.expired[key]}
    if not (gone := gone - sides.local.keys()):
        return
    times = expirable.change_times(remote.checkout, prefix)
    changed = {Key(*ref.removeprefix(prefix).split("/", 1)): at for ref, at in times.items()}
    closed = {key: at for key, at in changed.items() if key not in sides.opened}
    to_delete = gone & Limits.on_remote(remote).exceeded(closed)
    to_delete |= {Key(LEASES, key.id) for key in to_delete} & sides.fetched.keys()
    # A refused deletion is harmless.
    refused = remote.send(sides, dict.fromkeys(sorted(to_delete)))
    notes = {
        remote.copy("expired", key): sides.expired[key] for key in gone & to_delete - {*refused}
    }
    refs.swap(remote.checkout, [Swap(*each, None) for each in notes.items()], "Expire")


def _due(
    checkout: Checkout, limits: Limits, shared: dict[Remote, RecordRefs]
) -> list[StoredRecord]:
    """Returns the records to expire. It reads none unless one is past a limit."""
    places = (f"refs/smith/{folder}/" for folder in expirable.FOLDERS if folder != "workflows")
    times = expirable.change_times(checkout, *places)
    rows = ((ref.split("/", 3), at) for ref, at in times.items())
    named = {Key(expirable.FOLDERS[folder], id): at for (_, _, folder, id), at in rows}
    if not limits.exceeded(named):
        return []
    inventory = RecordInventory(checkout)
    changed = {each.key: each.changed for each in inventory.entries if each.key in named}
    past = limits.exceeded(changed)
    old = [each for each in inventory.entries if each.key in past and _may_expire(each.key, shared)]
    kept = _would_return(checkout, old).union(
        *(_out_of_sync(*each, old) for each in shared.items())
    )
    # Last, so that every record kept for any reason keeps its dependencies.
    return inventory.deletable(each for each in old if each.key not in kept)


def _would_return(checkout: Checkout, entries: list[StoredRecord]) -> set[Key]:
    """Returns the records that the next `import`, `audit` or `--label` would create again."""
    lessons = [each for each in entries if each.key.kind == "ledger"]
    found = expirable.with_change(checkout, "Import", lessons)
    for ticket in (each for each in entries if each.key.kind == "tickets"):
        author, state = ticket.fields.get("author"), ticket.fields.get("state")
        is_generated = author == "audit" or ticket.fields.get("issue")
        if author == "import" or (is_generated and state == TicketState.CANCELLED):
            found.add(ticket.key)
    return found


def _shared_with(checkout: Checkout, names: list[str]) -> dict[Remote, RecordRefs]:
    joined = membership.joined(checkout)
    used = (
        name for name in names if name == joined or refs.any_below(checkout.git, copies_of(name))
    )
    return {remote: remote.sides() for remote in (Remote(checkout, name) for name in used)}


def _out_of_sync(remote: Remote, sides: RecordRefs, entries: list[StoredRecord]) -> set[Key]:
    """Returns the keys of the entries whose state differs on the remote."""
    agreed, fetched = sides.agreed, sides.fetched
    news = {e.key for e in entries if e.key in fetched and fetched[e.key] != agreed.get(e.key)}
    moved = [each for each in entries if agreed.get(each.key, each.commit) != each.commit]
    changed = differing(remote.checkout, {e.key: (e.commit, agreed[e.key]) for e in moved})
    moved = [each for each in moved if each.key in changed]
    states = remote.read((each.key, agreed[each.key]) for each in moved)
    return news | {
        each.key
        for each in moved
        if not isinstance(state := states[agreed[each.key]], Record)
        or _always_sent(state.fields) != _always_sent(each.fields)
    }


def _always_sent(fields: Fields) -> Fields:
    """Returns the fields without those that name commits, which a push may omit."""
    return omit(fields, ("run", "base", "tip", "landed", "approvals"))


def _may_expire(key: Key, shared: dict[Remote, RecordRefs]) -> bool:
    """Whether a record may expire: a remote has had it, and for a tombstone, lost its target."""
    if key.kind == "chats" or not shared:  # chats are never shared
        return True
    if key.kind == "forgotten":
        records = [Key(kind, key.id) for kind in expirable.FOLDERS.values() if kind != key.kind]
        if any(each in sides.fetched for sides in shared.values() for each in records):
            return False
    return any(key in sides.agreed for sides in shared.values())


def _expire(checkout: Checkout, due: list[StoredRecord], shared: dict[Remote, RecordRefs]) -> bool:
    """Deletes the records. Returns False, deleting none, if one has just changed."""
    if not due:
        return True
    swaps = [Swap(each.ref, each.commit, None) for each in due]
    for remote, sides in shared.items():
        for key in (each.key for each in due if each.key in sides.agreed):
            swaps += [
                Swap(remote.copy("agreed", key), sides.agreed[key], None),
                Swap(remote.copy("expired", key), sides.expired.get(key), sides.fetched.get(key)),
            ]
    if not refs.swap(checkout, swaps, "Expire"):
        return False
    for each in due:
        if each.key.kind == "chats":
            with contextlib.suppress(OSError):
                (siblings.chats(checkout) / each.key.id).rmdir()
    return True


def _tidy(
    checkout: Checkout, limits: Limits, names: list[str], shared: dict[Remote, RecordRefs]
) -> None:
    """Deletes the bookkeeping refs and locks of records and remotes that no longer exist."""
    every = refs.read(checkout, "refs/smith/")
    opened, unreadable = Collection(checkout, "workflows").scan()
    ids = {ref.rpartition("/")[2] for ref in every if ref.split("/")[2] in expirable.FOLDERS}
    ids |= {str(record.fields.get("id")) for record in opened}

    remotes = tuple(map(copies_of, names))
    to_delete = [ref for ref in every if ref.startswith((COPIES, OUTBOX))]
    to_delete = [ref for ref in to_delete if not ref.startswith(remotes)]
    notes = (ref for ref in every if ref.startswith(untrusted.PREFIX) and not unreadable)
    to_delete += [ref for ref in notes if ref.split("/")[3] not in ids]
    for remote, sides in shared.items():
        for name, side in (("agreed", sides.agreed), ("expired", sides.expired)):
            orphans = (key for key in side if key not in sides.fetched and key.id not in ids)
            to_delete += [remote.copy(name, key) for key in orphans]
    claims = Collection(checkout, "claims")
    made = expirable.change_times(checkout, claims.prefix)
    for claim in claims.scan()[0]:
        ref = claims.ref(claim.name)
        if claim.fields.get("remote") not in names and limits.is_old("claims", made[ref]):
            to_delete.append(ref)
    if swaps := [Swap(ref, every[ref], None) for ref in to_delete if ref in every]:
        refs.swap(checkout, swaps, "Expire")

    for name in lock.names(checkout):
        if ID.fullmatch(name) and name not in ids:
            lock.discard(checkout, name)
    for kind in ("markers", LEASES):  # written for a remote and never scanned, so never compacted
        Collection(checkout, kind).clear_cache()
