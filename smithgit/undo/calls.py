"""Tracks a tool call: takes a snapshot before it, and writes a journal entry after it."""

from __future__ import annotations

import os

from smithgit.artifacts import SPECS
from smithgit.git.checkout import Checkout, rooted_at
from smithgit.git.ids import blob_id
from smithgit.secrets import names
from smithgit.undo import snapshot as snapshots
from smithgit.undo import states
from smithgit.undo import store as stores
from smithgit.undo.states import State
from smithgit.undo.store import COMMAND, EDIT, OTHER, JournalEntry, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypedDict

    from smithgit.undo.compare import Comparison
    from smithgit.undo.snapshot import WorktreeSnapshot
    from smithgit.undo.store import Steps

    class CallStart(TypedDict):
        root: str
        label: str
        since: int
        snapshot: WorktreeSnapshot
        skipped: dict[str, str]


class TrackedCall:
    """An agent's tool call. ``label`` describes it, and must contain no secret."""

    def __init__(self, session: str, turn: str, identity: str, label: str) -> None:
        self.name = f"{_session_prefix(session)}{stores.name_for(identity)}"
        self.session = session
        self.turn = turn
        self.label = label
        self.starts_workflow = False


class CallEffects:
    """What a call changed in one worktree."""

    def __init__(self, checkout: Checkout, skipped: dict[str, str]) -> None:
        self.checkout = checkout
        self.skipped = skipped  # the files newly left out of a snapshot for size, and why
        self.number = 0
        self.steps: Steps = {}
        self.written: list[str] = []  # changed by a command, and not just reverted to HEAD
        self.wiped: list[str] = []  # their uncommitted work was destroyed
        self.lost: list[str] = []  # deleted ignored files that cannot be rebuilt


def begin_edit(checkout: Checkout, call: TrackedCall, paths: list[str]) -> None:
    with stores.of(checkout) as store:
        _begin(checkout, store, call, snapshots.of_paths(checkout, paths), None)


def begin_command(checkout: Checkout, call: TrackedCall, named: Sequence[str] = ()) -> None:
    with stores.of(checkout) as store:
        previous = store.read("latest")
        snapshot = snapshots.of_tree(checkout, store, previous, named)
        store.write("latest", snapshot)
        _begin(checkout, store, call, snapshot, previous)


def finish(
    clone: Checkout, call: TrackedCall, started: int = 0, lasting: bool = False
) -> list[CallEffects]:
    """Record what the call changed, in whichever worktrees of the clone it began.

    ``started`` is the earliest time at which it can have run. A ``lasting`` call goes on in the
    background, so its snapshot is kept.
    """
    outcomes = []
    for store in _stores_with(clone, call):
        with store:
            if begun := store.read(call.name):
                outcomes += _record(store, call, begun, started)
                if not lasting:
                    store.remove(call.name)
    return outcomes


def abandon(clone: Checkout, call: TrackedCall) -> None:
    """Forget a call that is known to have changed nothing."""
    for store in _stores_with(clone, call):
        with store:
            store.remove(call.name)


def close_session(clone: Checkout, session: str) -> None:
    """At the end of a turn, drop the calls that were refused, interrupted or left running."""
    for store in stores.of_clone(clone):
        if any(name.startswith(_session_prefix(session)) for name in store.names("calls")):
            with store:
                for name in store.names("calls"):
                    if name.startswith(_session_prefix(session)):
                        salvage(store, name)
                        store.remove(name)


def mark_turn(checkout: Checkout) -> None:
    """End the current group of edits, for a client whose turns have no id."""
    with stores.of(checkout) as store:
        store.write("stopped", store.last_number())


def agents_own(checkout: Checkout, session: str, paths: list[str]) -> set[str]:
    """The paths that only this session's calls have changed from HEAD, and that undo can save."""
    from smithgit.undo import blobs

    reader = states.StateReader(checkout.root, save=blob_id)
    entries = stores.of(checkout).entries() if checkout.enforced else []
    touched = {path for entry in entries for path in entry.steps}.intersection(paths)
    committed = blobs.committed(checkout, checkout.head() or "", touched) if touched else {}
    own = set()
    for path in touched:
        state = reader.read(path)
        for entry in reversed(entries if state.blob else []):
            is_own = entry.kind in (EDIT, COMMAND) and entry.group.startswith(f"{session} ")
            if is_own and path in entry.steps and entry.steps[path][1].alike(state):
                state = entry.steps[path][0]
                if state.alike(committed.get(path, states.ABSENT)):
                    own.add(path)
                    break
    return own


def salvage(store: Store, name: str) -> None:
    """Journal the uncommitted work that changed during a call that never reported its end.

    The user may have made those changes, so they are not attributed to the agent.
    """
    begun = store.read(name)
    if begun and (checkout := rooted_at(begun["root"])):
        changed = _comparison(checkout, store, begun).saved_files()
        _note_others(store, begun, changed)


def _begin(
    checkout: Checkout,
    store: Store,
    call: TrackedCall,
    snapshot: WorktreeSnapshot,
    previous: WorktreeSnapshot | None,
) -> None:
    reported = _oversized(previous) if previous else {}
    begun: CallStart = {
        "root": checkout.root,
        "label": call.label,
        "since": store.last_number(),
        "snapshot": snapshot,
        "skipped": {
            path: why for path, why in _oversized(snapshot).items() if path not in reported
        },
    }
    store.write(call.name, begun)


def _record(store: Store, call: TrackedCall, begun: CallStart, started: int) -> list[CallEffects]:
    from smithgit.undo.status import is_under

    if not (checkout := rooted_at(begun["root"])):
        return []
    outcome = CallEffects(checkout, begun["skipped"])
    comparison = _comparison(checkout, store, begun)
    repositories = begun["snapshot"]["repositories"]
    if not repositories:
        if steps := comparison.saved_files():
            turn = call.turn or store.read("stopped")  # Not every client has turn ids.
            store.append(JournalEntry(EDIT, begun["label"], steps, f"{call.session} {turn}"))
        return [outcome]
    comparison.whole_tree(started)
    ignored = {prefix + path for prefix, then in repositories.items() for path in then["ignored"]}
    irreplaceable = sorted(filter(names.is_irreplaceable, ignored - comparison.own.keys()))
    outcome.lost = [
        path for path in irreplaceable if not os.path.lexists(f"{checkout.root}/{path}")
    ]
    _note_others(store, begun, comparison.other)
    if call.starts_workflow:  # the blank spec is smithgit's own, and is not undone
        for path, (old, _) in list(comparison.own.items()):
            if not old.mode and path.startswith(SPECS):
                del comparison.own[path]
    if comparison.own:
        outcome.steps = comparison.own
        entry = JournalEntry(COMMAND, begun["label"], comparison.own, f"{call.session} ")
        outcome.number = store.append(entry).number
        changed = comparison.own.keys() - comparison.reverted
        outcome.written = sorted(path for path in changed if not is_under(path, ignored))
        dirty = {prefix + path for prefix, then in repositories.items() for path in then["dirty"]}
        outcome.wiped = _wiped(checkout, store, comparison, dirty)
    return [outcome]


def _note_others(store: Store, begun: CallStart, steps: Steps) -> None:
    if saved := {path: (old, new) for path, (old, new) in steps.items() if old.blob or old.masked}:
        store.append(JournalEntry(OTHER, begun["label"], saved))


def _wiped(checkout: Checkout, store: Store, comparison: Comparison, dirty: set[str]) -> list[str]:
    """The paths whose uncommitted work was deleted, reverted or mostly overwritten."""
    surviving = {new.blob for _, new in comparison.own.values() if new.blob}
    wiped = []
    for path in sorted(dirty & comparison.own.keys()):
        old, new = comparison.own[path]
        if not old.size or old.blob in surviving:
            continue
        if path in comparison.reverted or not new.size:
            wiped.append(path)
        elif old.blob and new.blob:
            before = store.copy(old.blob) or b""
            if path.startswith(SPECS):  # a template's placeholders are there to be written over
                first, *rest = before.split(b"[TODO:")
                before = b" ".join([first, *(each.partition(b"]")[2] for each in rest)])
            words = set(before.split())
            left = words.intersection(states.content_of(f"{checkout.root}/{path}").split())
            if len(left) < len(words) / 2:
                wiped.append(path)
    return wiped


def _oversized(snapshot: WorktreeSnapshot) -> dict[str, str]:
    reasons = ((path, State(*packed).skipped) for path, packed in snapshot["files"].items())
    return {path: why for path, why in reasons if why in (states.BIG, states.SURPLUS)}


def _comparison(checkout: Checkout, store: Store, begun: CallStart) -> Comparison:
    from smithgit.undo.compare import Comparison

    return Comparison(checkout, store, begun["snapshot"], begun["since"])


def _stores_with(clone: Checkout, call: TrackedCall) -> list[Store]:
    return [each for each in stores.of_clone(clone) if os.path.exists(f"{each.folder}/{call.name}")]


def _session_prefix(session: str) -> str:
    return f"calls/{stores.name_for(session)}-"
