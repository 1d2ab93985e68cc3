"""Reads and writes whole objects. A git call is thirty times cheaper than importing pygit2."""

from __future__ import annotations

import io
import os
import time

from smithgit.git.checkout import Checkout
from smithgit.git.program import GitError, nul_separated

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

SIGNATURE = "smithgit <smithgit@localhost>"  # so that records need no git identity


class Object:
    __slots__ = ("content", "id", "kind")  # a plain class, since every commit's hook loads it

    def __init__(self, name: str, kind: str, content: bytes) -> None:
        self.id = name
        self.kind = kind
        self.content = content


def read(checkout: Checkout, names: Sequence[str]) -> list[Object | None]:
    """The objects for names such as ``COMMIT:PATH``, in order, from one git call."""
    if not names:
        return []
    request = os.fsencode("".join(f"{name}\n" for name in names))
    done = checkout.git.run("cat-file", "--batch", "--buffer", stdin=request)
    if done.status:
        raise GitError(("cat-file",), done.stderr)
    stream = io.BytesIO(done.stdout)
    return [_next_object(stream) for _ in names]


def write_tree(checkout: Checkout, contents: Mapping[str, bytes]) -> str:
    entries = [
        f"100644 blob {_write(checkout, 'blob', content)}\t{name}"
        for name, content in contents.items()
    ]
    return checkout.git("mktree", "-z", stdin=nul_separated(entries))


def write_commit(checkout: Checkout, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit that no ref names yet."""
    stamp = f"{SIGNATURE} {int(time.time())} +0000"
    headers = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
    text = "\n".join([*headers, f"author {stamp}", f"committer {stamp}", "", message, ""])
    return _write(checkout, "commit", os.fsencode(text))


def _write(checkout: Checkout, kind: str, content: bytes) -> str:
    return checkout.git("hash-object", "-w", "-t", kind, "--stdin", stdin=content)


def _next_object(stream: io.BytesIO) -> Object | None:
    header = stream.readline().split()
    if not header[-1].isdigit():  # "NAME missing"
        return None
    content = stream.read(int(header[2]))
    stream.read(1)
    return Object(header[0].decode(), header[1].decode(), content)
