"""Reads many commits at once: their messages and files, or the graph that they form."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from smithgit.git.checkout import Checkout

_LISTING = ("rev-list", "--stdin", "--ignore-missing", "--no-commit-header", "--encoding=UTF-8")
_HEADER = "%H %P%x00%at %ae %s"


class Node(NamedTuple):
    parents: list[str]
    stamp: int  # of the author, date and subject, which a rebase keeps


class Commit(NamedTuple):
    id: str
    parents: list[str]
    stamp: int
    message: str
    paths: list[str]  # none for a merge

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def read(checkout: Checkout, ids: Sequence[str]) -> list[Commit]:
    """These commits, in this order, from two git calls."""
    if not ids:
        return []
    diff = ("diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--ignore-submodules=none")
    changed: dict[str, list[str]] = {commit: [] for commit in ids}
    raw = iter(checkout.git.fields(*diff, stdin=_request(ids)))
    for field in raw:
        if not field.startswith(":"):
            current = changed[field]
        else:
            current.append(next(raw))
    shape = ("--no-walk=unsorted", f"--format={_HEADER}%x00%B%x00")
    fields = checkout.git(*_LISTING, *shape, stdin=_request(ids)).split("\0")
    found = []
    for family, stamp, message in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        commit, *parents = family.split()
        found.append(Commit(commit, parents, _digest(stamp), message, changed[commit]))
    return found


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
