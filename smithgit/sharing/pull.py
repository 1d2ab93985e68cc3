"""Pulls a remote's records. An unusable record is skipped, and the rest are still pulled."""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from smithgit.git import refs, siblings
from smithgit.git.checkout import HEADS
from smithgit.git.program import GitError
from smithgit.git.refs import Swap
from smithgit.model.decoding import decode
from smithgit.model.marker import Marker
from smithgit.model.ticket import UNMERGED, TicketState
from smithgit.sharing import claims, expirable, forgetting, merge_rules, validation
from smithgit.sharing.remote import KINDS, Key, RecordRefs, Remote, differing, fields_of, trees
from smithgit.store import untrusted
from smithgit.store.merge import Fields, omit, pick
from smithgit.store.records import FILE, Collection, NewerRecord, Record, RecordError
from smithgit.support.errors import Refusal, SmithError
from smithgit.tickets import store
from smithgit.workflow import markers, pulled_markers, renames
from smithgit.workflow.branches import Branches

TRIES = 5


class Pulled(NamedTuple):
    changed: list[Key]
    clashes: dict[Key, list[str]]  # the fields where one side's change was overridden
    skipped: dict[Key, SmithError]


def pull(remote: Remote) -> Pulled:
    return pull_with_refs(remote)[0]


def pull_with_refs(remote: Remote) -> tuple[Pulled, RecordRefs | None]:
    """Pulls, and also returns the refs that it read, unless it has changed them since."""
    result = Pulled([], {}, {})
    with remote.lock:
        remote.fetch()
        claims.forfeit_lost(remote)
        renames.follow_all(Branches(remote.checkout), markers.scan(remote.checkout)[0])
        for _ in range(TRIES):
            sides = remote.sides()
            if _PullAttempt(remote, sides, result).run():
                break
        to_purge = _ids_to_purge(sides, result)
        result.skipped.update(_lost_changes(remote, sides, to_purge))
        forgetting.purge(remote.checkout, to_purge)
        remote.pack_after(len(result.changed))
    return result, None if result.changed or to_purge else sides


def _ids_to_purge(sides: RecordRefs, result: Pulled) -> set[str]:
    """Returns the ids of records that have a tombstone and must now be purged."""
    new = {id for kind, id in result.changed if kind == "forgotten"}
    old = (id for kind, id in sides.local if kind == "forgotten")
    kinds = [kind for kind in KINDS if kind != "forgotten"]
    return new | {id for id in old if any((kind, id) in sides.local for kind in kinds)}


def _lost_changes(remote: Remote, sides: RecordRefs, to_purge: set[str]) -> dict[Key, SmithError]:
    """Reports the unpushed local changes that are lost with forgotten records."""
    keys = (Key(kind, id) for id in to_purge for kind in KINDS if kind != "forgotten")
    pairs = {key: (sides.local[key], sides.agreed.get(key)) for key in keys if key in sides.local}
    changed = differing(remote.checkout, pairs)
    return {
        key: Refusal(
            f"{key.id} was forgotten in another clone, so your changes to it are gone too",
            f"until git gc, you can read them with: git show {ours[:12]}:{FILE}",
        )
        for key, (ours, _) in pairs.items()
        if key in changed
    }


class _PullAttempt:
    """One attempt to merge the fetched records into the local ones."""

    def __init__(self, remote: Remote, sides: RecordRefs, result: Pulled) -> None:
        self._remote, self._checkout, self._result = remote, remote.checkout, result
        self._sides = sides
        self._states: dict[str, Record | RecordError] = {}
        self._open = {ref: key for key, ref in sides.opened.items()}
        self._planned: set[Key] = set()

    def run(self) -> bool:
        """Applies the incoming changes. Returns False if a local record changed meanwhile."""
        self._result.skipped.clear()
        plans: dict[Key, list[Swap]] = {}
        incoming = self._incoming()
        for key, theirs in incoming.items():
            try:
                plans[key] = self._plan(key, theirs)
                self._planned.add(key)
            except SmithError as error:
                self._skip(key, error)
        for key in self._ahead_of_their_tickets({key: incoming[key] for key in plans}):
            del plans[key]
        return self._apply(plans)

    def _ahead_of_their_tickets(self, planned: dict[Key, Fields]) -> list[Key]:
        """Lists new run markers whose ticket is missing. They would be archived as abandoned."""
        new = {
            key: fields["run"]
            for key, fields in planned.items()
            if key.kind == "markers" and key not in self._sides.local
            if fields.get("run") and not fields.get("outcome")
        }
        runs = [fields["run"] for key, fields in planned.items() if key.kind == "tickets"]
        if orphans := {*new.values()} - {run.get("id") for run in runs if run}:
            orphans -= {each.run.id for each in store.scan(self._checkout)[0] if each.run}
        return [key for key, run in new.items() if run in orphans]

    def _incoming(self) -> dict[Key, Fields]:
        """Returns the remote's changed and valid records, in the order to apply them."""
        local, agreed, fetched, expired, *_ = self._sides
        due = [
            key
            for key, commit in fetched.items()
            if commit != (agreed if key in local else expired).get(key) and self._may_pull(key)
        ]
        self._read(due)
        due += self._expired_but_needed(due)
        commits = trees(self._checkout, (fetched[key] for key in due))
        valid = {}
        for key in due:
            try:
                if fetched[key] not in commits:
                    raise RecordError(f"{key.ref} is not a commit", "")
                fields = self._state(fetched[key])
                validation.check(self._checkout, key, fields)
                valid[key] = fields
            except RecordError as error:
                self._skip(key, error)
        named = {key: validation.named(key, fields).items() for key, fields in valid.items()}
        absent = validation.absent(self._checkout, (each for key in named for each in named[key]))
        for key in [key for key in named if absent.intersection(named[key])]:
            del valid[key]
            self._skip(key, RecordError(f"the record {key.ref} names objects that it lacks", ""))

        def order(key: Key) -> tuple[int, bool, bool]:
            # Known markers go first, as they may free a branch name. Next are those with commits.
            return KINDS.index(key.kind), key not in local, "tip" not in valid[key]

        return {key: valid[key] for key in sorted(valid, key=order)}

    def _may_pull(self, key: Key) -> bool:
        tombstone = Key("forgotten", key.id)
        is_forgotten = tombstone in self._sides.local or tombstone in self._sides.fetched
        return key.kind in KINDS and (key == tombstone or not is_forgotten)

    def _read(self, keys: list[Key]) -> None:
        sides = (self._sides.local, self._sides.agreed, self._sides.fetched)
        wanted = ((key, side[key]) for key in keys for side in sides if key in side)
        self._states |= self._remote.read(wanted)

    def _expired_but_needed(self, due: list[Key]) -> list[Key]:
        """The records that have expired here, and that an incoming open one refers to."""
        local, _, fetched, expired, *_ = self._sides
        if not expired:
            return []
        states = ((key, self._states[fetched[key]]) for key in due)
        ids = {
            id
            for key, state in states
            if isinstance(state, Record)
            if not expirable.has_ended(self._checkout, key.kind, state.fields)
            for id in expirable.mentions(state.fields)
        }
        absent = (key for key in expired if key.id in ids and key not in local)
        back = [key for key in absent if fetched.get(key) == expired[key] and self._may_pull(key)]
        self._read(back)
        return back

    def _plan(self, key: Key, theirs: Fields) -> list[Swap]:
        local, agreed, fetched, expired, *_ = self._sides
        old, new = local.get(key), fetched[key]
        swaps = [Swap(self._remote.copy("agreed", key), agreed.get(key), new)]
        if key in expired:
            swaps += [Swap(self._remote.copy("expired", key), expired[key], None)]
        ours, fields, clashes = {}, theirs, list[str]()
        if old:
            ours = self._state(old) if old == agreed.get(key) else self._local(key, old)
            fields, clashes = merge_rules.merged(key.kind, self._base(key), ours, theirs)
        if old and (fields != theirs or old != agreed.get(key)):
            # The local chain keeps its own earlier states, and the commits that they hold.
            reason = f"Pull from {self._remote.name}"
            new = Collection(self._checkout, key.kind).draft(fields, old, reason, [new])
        if key.kind == "markers":
            swaps += self._marker_swaps(key, ours, fields, new)
        else:
            swaps += [Swap(key.ref, old, new)]
        if key.kind == "tickets":
            swaps += self._untrusted_marks(key, ours, fields, new)
        if clashes:
            self._result.clashes[key] = clashes
        return swaps

    def _local(self, key: Key, commit: str) -> Fields:
        try:
            validation.check(self._checkout, key, fields := self._state(commit))
        except RecordError as error:
            hint = f"to take the remote's, run: git update-ref -d {self._sides.ref(key)}"
            raise Refusal(f"in this clone, {error.cause}", hint) from None
        return fields

    def _base(self, key: Key) -> Fields:
        """Returns the merge base. After a rewind it is empty, so nothing looks deleted."""
        old, new = self._sides.agreed.get(key), self._sides.fetched[key]
        return self._state(old) if old and refs.is_ancestor(self._checkout, old, new) else {}

    def _marker_swaps(self, key: Key, ours: Fields, fields: Fields, new: str) -> list[Swap]:
        """File a marker under its branch, or in the archive."""
        old, branch = self._sides.local.get(key), fields["branch"]
        if fields.get("outcome"):
            ref, swaps = Collection(self._checkout, "archive").ref(key.id), []
        else:
            ref = markers.ref(self._checkout, branch)
            marker, is_new = decode(fields, Marker), ours.get("branch") != branch
            if is_new and pulled_markers.is_trunk(self._branches, branch):
                raise Refusal(
                    f"the workflow {key.id} is on the trunk {branch}, so it is left out",
                    "it comes once it is closed, or moved to a branch of its own",
                )
            is_taken = self._open.get(ref, key) != key
            if is_taken or (is_new and pulled_markers.is_namesake(self._branches, marker)):
                raise Refusal(
                    f"the workflow {key.id} is on {branch}, which is other work in this clone",
                    f"to have both, rename yours: git branch -m {branch} NAME",
                )
            swaps = self._run_branch(ours, fields)
        if old and (filed := self._sides.ref(key)) != ref:
            self._open.pop(filed, None)
            swaps += [Swap(filed, old, None), Swap(ref, None, new)]
        else:
            swaps += [Swap(ref, old, new)]
        self._open[ref] = key
        return swaps + ([] if old else self._mark_untrusted(key, untrusted.MARKER, new))

    def _run_branch(self, ours: Fields, fields: Fields) -> list[Swap]:
        """A run's branch comes with its marker, unless a person has moved it here."""
        name, tip = fields["branch"], fields.get("tip")
        local = self._branches.local(name)
        is_runs = fields.get("run") and name.endswith(f"-{fields['run'][-6:]}")
        if not (is_runs and tip) or local not in (None, ours.get("tip") or ours.get("base")):
            return []
        if local and local != tip and name in self._in_use:
            raise Refusal(f"{name} has moved, and is checked out", "switch away, and pull again")
        return [Swap(HEADS + name, local, tip)]

    def _untrusted_marks(self, key: Key, ours: Fields, fields: Fields, new: str) -> list[Swap]:
        """Marks a go or an approval as untrusted when the remote has changed the ticket."""
        if fields["state"] in UNMERGED:
            workflow = Key("markers", fields["run"].get("workflow", ""))
            is_forgotten = Key("forgotten", workflow.id) in self._sides.fetched
            is_known = workflow in self._sides.local or workflow in self._planned
            if workflow in self._result.skipped or not (is_known or is_forgotten):
                raise Refusal(f"the workflow of {key.id} has not arrived", "pull again")
        swaps = []
        if omit(ours, ("priority",)) != omit(fields, ("priority",)):
            swaps += self._mark_untrusted(key, untrusted.GO, new)
        step = merge_rules.TICKET.step
        if fields["state"] == TicketState.LANDED and pick(ours, step) != pick(fields, step):
            swaps += self._mark_untrusted(key, untrusted.APPROVAL, new)
        return swaps

    def _mark_untrusted(self, key: Key, what: str, commit: str) -> list[Swap]:
        ref = untrusted.ref(key.id, what, self._remote.name)
        return [Swap(ref, self._marks.get(ref), commit)]

    def _apply(self, plans: dict[Key, list[Swap]]) -> bool:
        """Updates the refs, in one transaction if possible, so a ticket never lacks its marker."""
        reason = f"smith: pull from {self._remote.name}"
        try:
            swaps = [swap for each in plans.values() for swap in each]
            if not plans or refs.swap(self._checkout, swaps, reason):
                self._result.changed.extend(plans)
                return True
        except GitError:
            pass  # retried below, to find which record fails
        is_complete = True
        for key, each in plans.items():
            try:
                if refs.swap(self._checkout, each, reason):
                    self._result.changed.append(key)
                else:
                    self._skip(key, Refusal(f"{key.id} keeps changing here", "pull again"))
                    is_complete = False
            except GitError as error:
                self._skip(key, error)
        return is_complete

    def _state(self, commit: str) -> Fields:
        return fields_of(self._states[commit])

    def _skip(self, key: Key, error: SmithError) -> None:
        if isinstance(error, RecordError):
            purge = f"it is left out; to purge it, run: git smith forget {key.id}"
            if not validation.ID.fullmatch(key.id) or key.kind == "forgotten":
                purge = "it is left out; delete that ref on the remote"
            hint = error.hint if isinstance(error, NewerRecord) else purge
            error = RecordError(f"on {self._remote.name}, {error.cause}", hint)
        self._result.skipped[key] = error

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self._checkout)

    @cached_property
    def _marks(self) -> dict[str, str]:
        return refs.read(self._checkout, untrusted.PREFIX)

    @cached_property
    def _in_use(self) -> set[str | None]:
        """The branches that people have checked out. A run's worktree is reset before its use."""
        pool = str(siblings.pool(self._checkout))
        everyone = self._checkout.worktrees()
        return {each.branch() for each in everyone if os.path.dirname(each.root) != pool}
