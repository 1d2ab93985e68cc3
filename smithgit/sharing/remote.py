"""A remote's records: as they were last fetched, and as this clone last agreed with them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from filelock import FileLock

from smithgit.errors import Refusal, SmithError
from smithgit.git import refs
from smithgit.git.checkout import Checkout
from smithgit.git.program import GitError
from smithgit.git.refs import Swap
from smithgit.store.merge import Fields
from smithgit.store.records import Collection, Record, RecordError
from smithgit.workflow.branches import Branches

# In the order in which they are taken in. A marker, open or archived, travels under its id.
KINDS = ("forgotten", "markers", "assets", "ledger", "tickets", "descriptions")
LEASES = "leases"
COPIES = "refs/smith/remotes/"
FETCH = (
    "--quiet --prune --no-prune-tags --no-tags --refmap= --no-write-fetch-head "
    "--no-recurse-submodules --no-auto-gc"
).split()
# A pre-push hook judges code, and may run a whole test suite. What is sent has been scanned.
PUSH = "--porcelain --no-verify --no-follow-tags --recurse-submodules=no".split()
OUTBOX = "refs/smith/outbox/"
MANY = 20  # git compares each ref that a push names with every ref on both sides


class Key(NamedTuple):
    kind: str
    id: str

    @property
    def ref(self) -> str:
        return f"refs/smith/{self.kind}/{self.id}"


class Tip(NamedTuple):
    ref: str
    commit: str
    tree: str


class Sides(NamedTuple):
    local: dict[Key, Tip]
    agreed: dict[Key, Tip]  # the remote's state that the local one has last taken in
    fetched: dict[Key, Tip]
    unreadable: list[RecordError]  # open markers that have no id to go by


class Unreachable(Refusal):
    """Nothing could be exchanged."""


class Remote:
    def __init__(self, checkout: Checkout, name: str | None = None) -> None:
        known = Branches(checkout).remotes
        self.checkout = checkout
        self.name = name or (known[0] if len(known) == 1 else "origin")
        if self.name not in known:
            hint = f"choose from: {', '.join(known)}" if known else "add one with: git remote add"
            raise SmithError(f"there is no remote {self.name[:80]!r}", hint)
        self._copies = f"{COPIES}{self.name.replace('/', '%2F')}/"
        self.lock = exclusive(checkout)

    def copy(self, side: str, key: Key) -> str:
        return f"{self._copies}{side}/{key.kind}/{key.id}"

    @property
    def holdings(self) -> list[str]:
        """Options of rev-list that name all that the remote is known to hold."""
        return [f"--remotes={self.name}", f"--glob={self._copies}fetched"]

    def lacks(self, commits: Iterable[str]) -> set[str]:
        """Those of the commits and their ancestors that the remote is not known to hold."""
        request = "".join(f"{id}\n" for id in commits).encode()
        query = ("rev-list", "--ignore-missing", "--stdin", "--not", *self.holdings)
        return set(self.checkout.git(*query, stdin=request).split())

    def unpushed(self, branches: Branches, name: str) -> set[str]:
        """The commits of a local branch that the remote is not known to hold."""
        tip, copy = branches.local(name), branches.commits.get(f"refs/remotes/{self.name}/{name}")
        return self.lacks([tip]) if tip and tip != copy else set()

    def fetch(self) -> None:
        every = (Key(kind, "*") for kind in (*KINDS, LEASES))
        specs = [f"+{key.ref}:{self.copy('fetched', key)}" for key in every]
        try:
            self.checkout.git(*refs.PATIENCE, "fetch", *FETCH, "--", self.name, *specs)
        except GitError as failure:
            raise self._unreachable(failure) from None

    def sides(self) -> Sides:
        found = Sides({}, {}, {}, [])
        opened, errors = Collection(self.checkout, "workflows").scan()
        ids = {record.commit: str(record.fields.get("id")) for record in opened}
        found.unreadable.extend(errors)
        folders = {"workflows": "markers", "archive": "markers"}
        folders |= {kind: kind for kind in KINDS if kind != "markers"}
        shape = "--format=%(refname) %(objectname) %(tree)"
        places = (f"refs/smith/{folder}/" for folder in folders)
        listing = self.checkout.git("for-each-ref", shape, self._copies, *places)
        for tip in (Tip(*line.split(" ")) for line in listing.split("\n") if line):
            if tip.ref.startswith(self._copies):
                side, kind, id = tip.ref.removeprefix(self._copies).split("/", 2)
                (found.agreed if side == "agreed" else found.fetched)[Key(kind, id)] = tip
                continue
            folder, id = tip.ref.split("/", 3)[2:]
            if folder != "workflows" or (id := ids.get(tip.commit, "")):
                found.local.setdefault(Key(folders[folder], id), tip)  # the archive is listed first
        return found

    def read(self, wanted: Iterable[tuple[Key, str]]) -> dict[str, Record | RecordError]:
        """By commit, the state of each record at a commit."""
        by_kind: dict[str, dict[str, str]] = defaultdict(dict)
        for key, commit in wanted:
            by_kind[key.kind][commit] = key.id
        found: dict[str, Record | RecordError] = {}
        for kind, ids in by_kind.items():
            states = Collection(self.checkout, kind).vetted([(id, c) for c, id in ids.items()])
            found |= zip(ids, states, strict=True)
        return found

    def send(
        self, sides: Sides, changes: Mapping[Key, str | None], atomic: bool = False
    ) -> dict[Key, str]:
        """Move the remote's refs from where they were fetched. Says why each that stayed did."""
        many = {key: new for key, new in changes.items() if new}
        many = many if len(many) > MANY and not atomic else {}
        refused = self._push_many(many) if many else {}
        if few := [key for key in changes if key not in many]:
            olds = {key: commit_of(sides.fetched, key) or "" for key in few}
            options = [f"--force-with-lease={key.ref}:{olds[key]}" for key in few]
            specs = [f"{changes[key] or ''}:{key.ref}" for key in few]
            refused |= self._push(few, [*options, *(["--atomic"] if atomic else [])], specs)
        self._note(sides, {key: new for key, new in changes.items() if key not in refused})
        return refused

    def _push_many(self, changes: dict[Key, str]) -> dict[Key, str]:
        """Unforced: each commit follows the fetched one, so a ref that has moved refuses it."""
        self._fill_outbox({f"{OUTBOX}{key.kind}/{key.id}": new for key, new in changes.items()})
        try:
            return self._push(list(changes), [], [f"{OUTBOX}*:refs/smith/*"])
        finally:
            self._fill_outbox({})

    def _fill_outbox(self, new: dict[str, str]) -> None:
        old = refs.read(self.checkout, OUTBOX)
        swaps = [Swap(ref, old.get(ref), new.get(ref)) for ref in old | new]
        refs.swap(self.checkout, swaps, f"Push to {self.name}")

    def _push(self, keys: list[Key], options: list[str], specs: list[str]) -> dict[Key, str]:
        done = self.checkout.git.run("push", *PUSH, *options, "--", self.name, *specs)
        rows = [line.split("\t") for line in os.fsdecode(done.stdout).split("\n") if "\t" in line]
        if not rows:
            raise self._unreachable(GitError(("push",), done.stderr))
        results = {spec.partition(":")[2]: (flag, summary) for flag, spec, summary, *_ in rows}
        said = [line for line in os.fsdecode(done.stderr).splitlines() if line[:7] == "remote:"]
        words = "".join(f", {line.strip()[:200]}" for line in said[:1])
        outcomes = {key: results.get(key.ref, ("!", "no answer")) for key in keys}
        return {key: summary + words for key, (flag, summary) in outcomes.items() if flag == "!"}

    def _note(self, sides: Sides, sent: dict[Key, str | None]) -> None:
        swaps = [
            Swap(self.copy(name, key), commit_of(side, key), new)
            for name, side in (("fetched", sides.fetched), ("agreed", sides.agreed))
            for key, new in sent.items()
            if name == "fetched" or key.kind != LEASES
        ]
        refs.swap(self.checkout, swaps, f"Push to {self.name}")

    def _unreachable(self, failure: GitError) -> Unreachable:
        said = failure.stderr.strip().partition("\n")[0].removeprefix("fatal: ")[:300]
        hint = f"nothing is lost; try again once this works: git ls-remote {self.name}"
        return Unreachable(f"{self.name} cannot be reached ({said})", hint)


def exclusive(checkout: Checkout) -> FileLock:
    """Re-entrant, and held around every exchange."""
    return FileLock(f"{checkout.local_dir}/locks/sharing", is_singleton=True)


def commit_of(side: Mapping[Key, Tip], key: Key) -> str | None:
    return side[key].commit if key in side else None


def fields_of(state: Record | RecordError) -> Fields:
    if isinstance(state, RecordError):
        raise state
    return state.fields
