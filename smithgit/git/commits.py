"""Reads many commits at once: their messages and files, or the graph that they form."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from smithgit.git.checkout import Checkout
from smithgit.git.diffs import changed_paths

_LISTING = ("rev-list", "--stdin", "--ignore-missing", "--no-commit-header", "--encoding=UTF-8")
_HEADER = "%H %P%x00%at %ae %s"


class Node(NamedTuple):
    parents: list[str]
    stamp: int  # of the author, date and subject, which a rebase keeps


class Commit(NamedTuple):
    id: str
    parents: list[str]
    stamp: int
    author: str
    email: str
    message: str
    paths: list[str]  # none for a merge

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read(checkout: Checkout, ids: Sequence[str]) -> list[Commit]:
    """These commits, in this order, from two git calls."""
    if not ids:
        return []
    changed = changed_paths(checkout.git, ids)
    shape = ("--no-walk=unsorted", f"--format={_HEADER}%x00%an%x00%ae%x00%B%x00")
    fields = checkout.git(*_LISTING, *shape, stdin=_request(ids)).split("\0")
    found = []
    for start in range(0, len(fields) - 1, 5):
        family, stamp, author, email, message = fields[start : start + 5]
        id_, *parents = family.split()
        found.append(Commit(id_, parents, _digest(stamp), author, email, message, changed[id_]))
    return found


def select(checkout: Checkout, *revisions: str) -> list[Commit]:
    """The commits of a range, oldest first and without merges."""
    listing = checkout.git("rev-list", "--no-merges", "--topo-order", "--reverse", *revisions)
    return read(checkout, listing.split())


def graph(checkout: Checkout, revisions: Iterable[str]) -> dict[str, Node]:
    """The commits that these revisions select, each before its parents."""
    shape = ("--topo-order", f"--format={_HEADER}")
    found = {}
    for line in filter(
        None, checkout.git(*_LISTING, *shape, stdin=_request(revisions)).split("\n")
    ):
        family, _, stamp = line.partition("\0")
        found[family[:40]] = Node(family.split()[1:], _digest(stamp))
    return found


def oldest(checkout: Checkout, ids: Iterable[str]) -> str:
    """By date, and the empty string if none of them exists."""
    return checkout.git(*_LISTING, "--no-walk", stdin=_request(ids))[-40:]


def _request(revisions: Iterable[str]) -> bytes:
    return "".join(f"{revision}\n" for revision in revisions).encode()


def _digest(text: str) -> int:
    return zlib.crc32(os.fsencode(text))
