"""Reads refs, and moves them by compare-and-swap."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from smithgit.git.checkout import Checkout
from smithgit.git.program import GitError

ABSENT = "0" * 40
# Git's own wait for a contended ref is a tenth of a second.
PATIENCE = ("-c", "core.filesRefLockTimeout=3000", "-c", "reftable.lockTimeout=3000")


class Swap(NamedTuple):
    """One ref's change, where None is absence. With ``old == new`` it only has to hold."""

    ref: str
    old: str | None
    new: str | None

    def instruction(self) -> str:
        if self.old == self.new:
            return f"verify {self.ref} {self.old or ABSENT}\n"
        return f"update {self.ref} {self.new or ABSENT} {self.old or ABSENT}\n"


def read(checkout: Checkout, *prefixes: str) -> dict[str, str]:
    """The object id of each ref that is, or lies below, one of these names."""
    listing = checkout.git("for-each-ref", "--format=%(objectname) %(refname)", *prefixes)
    return {line[41:]: line[:40] for line in listing.split("\n") if line}


def resolve(checkout: Checkout, revision: str) -> str | None:
    """The commit that a user's revision names."""
    query = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return checkout.git.maybe(*query)


def swap(checkout: Checkout, swaps: Iterable[Swap], reason: str) -> bool:
    """Make all the changes or none. False means that somebody else moved one of the refs first."""
    swaps = list(swaps)
    # Between start and commit, a request that was cut short changes nothing.
    request = "start\n" + "".join(each.instruction() for each in swaps) + "commit\n"
    command = (*PATIENCE, "update-ref", "-m", reason, "--stdin")
    done = checkout.git.run(*command, stdin=os.fsencode(request), shielded=True)
    if not done.status:
        return True
    now = read(checkout, *(each.ref for each in swaps))
    if all(now.get(each.ref) == each.old for each in swaps):
        raise GitError(command, done.stderr)
    return False


def is_ancestor(checkout: Checkout, older: str, newer: str) -> bool:
    """Whether ``older`` is ``newer`` or one of its ancestors."""
    query = ("merge-base", "--is-ancestor", older, newer)
    return older == newer or checkout.git.maybe(*query) is not None
