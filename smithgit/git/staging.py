"""Builds trees in an index of their own, so that the real one is left alone."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from smithgit.git.checkout import Checkout
from smithgit.git.program import Git

INDEX = "GIT_INDEX_FILE"


@contextmanager
def scratch_index(checkout: Checkout, commit: str | None = None) -> Iterator[Git]:
    """Git with an index that holds this commit, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        git = checkout.git.with_env({INDEX: f"{folder}/index"})
        if commit:
            git("read-tree", commit)
        yield git


def tree_on_disk(checkout: Checkout) -> str:
    """A tree of the files that git does not ignore."""
    with scratch_index(checkout) as git:
        shutil.copy2(f"{checkout.git_dir}/index", git.env[INDEX])
        git("add", "--all", "--sparse")
        return git("write-tree")
