"""Purges records. A tombstone that holds only the id travels in their place, and never ends."""

from __future__ import annotations

from smithgit.errors import Refusal, SmithError
from smithgit.git import refs
from smithgit.git.checkout import Checkout
from smithgit.git.refs import Swap
from smithgit.sharing.remote import COPIES, KINDS, exclusive
from smithgit.sharing.vetting import ID
from smithgit.store import pulled
from smithgit.store.records import Collection

FOLDERS = ("workflows", "archive", "assets", "ledger", "tickets", "claims", "descriptions")


def forget(checkout: Checkout, typed: str) -> str:
    """Purge it here, and return its id. Each remote loses it at the next push there."""
    with exclusive(checkout):
        id = _resolve(checkout, typed)
        tombstones = Collection(checkout, "forgotten")
        if not tombstones.get(id):
            tombstones.create(id, {"id": id}, "Forget")
        purge(checkout)
    return id


def purge(checkout: Checkout) -> None:
    """Delete every ref of a forgotten record, but for those that show where a remote has it."""
    if not (forgotten := set(Collection(checkout, "forgotten").names(""))):
        return
    while doomed := {
        ref: (id, commit)
        for ref, (id, commit) in _holders(checkout).items()
        if id in forgotten and "/fetched/" not in ref
    }:
        swaps = [Swap(ref, commit, None) for ref, (_, commit) in doomed.items()]
        if refs.swap(checkout, swaps, "Forget"):
            for folder in (*FOLDERS, *KINDS):
                Collection(checkout, folder).clear_cache()
            break


def _holders(checkout: Checkout) -> dict[str, tuple[str, str]]:
    """Every ref that keeps a record, with the record's id and the ref's commit."""
    opened = Collection(checkout, "workflows").scan()[0]
    ids = {record.commit: str(record.fields.get("id")) for record in opened}
    places = (f"refs/smith/{folder}/" for folder in FOLDERS)
    found = {}
    for ref, commit in refs.read(checkout, COPIES, pulled.PREFIX, *places).items():
        parts = ref.split("/")
        if parts[2] == "workflows":
            found[ref] = ids.get(commit, ""), commit
        elif parts[-2] != "forgotten":
            found[ref] = parts[3 if ref.startswith(pulled.PREFIX) else -1], commit
    return found


def _resolve(checkout: Checkout, typed: str) -> str:
    """A whole id, or a workflow's branch. No abbreviation, since this cannot be undone."""
    known = {id for id, _ in _holders(checkout).values()}
    if ID.fullmatch(typed) and typed in (*known, *Collection(checkout, "forgotten").names("")):
        return typed
    records = (r for name in FOLDERS[:2] for r in Collection(checkout, name).scan()[0])
    ids = sorted({str(r.fields.get("id")) for r in records if r.fields.get("branch") == typed})
    if ids[1:]:
        raise Refusal(f"{len(ids)} workflows were on {typed}", f"give one id: {', '.join(ids)}")
    if not ids:
        raise SmithError(
            f"there is no record {typed[:60]!r} here",
            "give a whole id or a workflow's branch; for a record on the remote, pull first",
        )
    return ids[0]
