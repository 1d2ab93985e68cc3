"""The commits that smithgit makes on a workflow's branch.

`git commit --only` would be shorter, but it takes every path from the disk. So it fails where a
file has become a folder, and misses what only the index holds, such as a submodule's older pointer.
"""

from __future__ import annotations

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from smithgit.git import index, refs, worktree
from smithgit.git.checkout import Checkout
from smithgit.git.program import Git, nul_separated
from smithgit.git.staging import copied_index
from smithgit.model.marker import Marker
from smithgit.steps import changes
from smithgit.support import files
from smithgit.support.errors import Refusal
from smithgit.support.wording import listed
from smithgit.workflow import convention, janitor, trailers
from smithgit.workflow.convention import Convention
from smithgit.workflow.current import worktree_state


class Paths(NamedTuple):
    """What a commit holds, by where each path's content is taken from."""

    on_disk: Sequence[str] = ()
    deleted: Sequence[str] = ()
    in_index: Sequence[str] = ()


def require_no_operation(checkout: Checkout) -> None:
    """Refuse to commit during a merge, cherry-pick, rebase or bisect."""
    operation, heads = checkout.operation(), ("MERGE_HEAD", "CHERRY_PICK_HEAD")
    would_conclude = operation and any(refs.resolve(checkout, head) for head in heads)
    if would_conclude or not checkout.attached_branch():
        raise Refusal(f"a {operation or 'bisect'} is in progress", "conclude it first")


def commit(
    checkout: Checkout,
    marker: Marker,
    paths: Paths,
    subject: str,
    stamps: list[tuple[str, str]],
    verbatim: bool = False,
    type_: str = "chore",
) -> str:
    """Commit these paths alone, through the project's hooks. Whatever else is staged stays so."""
    recover(checkout)
    text = message(marker, subject, stamps, convention.of(checkout), verbatim, type_)
    head, staged = checkout.head(), changes.staged(checkout)
    if unmerged := [path for path, each in staged.items() if each.is_unmerged]:
        raise Refusal(f"{listed(unmerged)} has conflicts", "resolve them, then run: git add")
    own = {*paths.on_disk, *paths.deleted, *paths.in_index}
    others = {path: each.committed for path, each in staged.items() if path not in own}
    newly_staged = [path for path in own if path not in staged]
    files.replace(_journal(checkout), nul_separated([str(head), *newly_staged]))
    try:
        _stage(checkout.git, paths)
        worktree_state(checkout)  # so that the hook finds it cached
        with through_hooks(checkout) as git, _index_with(checkout, others) as index:
            outcome = worktree.try_commit(git.with_env(index), text)
            if outcome.status:
                said = (outcome.stdout + outcome.stderr).decode(errors="replace").strip()[-2000:]
                hint = "fix that and try again"
                if trailers.TASK in dict(stamps):
                    hint += "; to word the commit yourself, add --message TEXT"
                raise Refusal(f"git refused the commit: {said}", hint)
        if others:  # what a hook has formatted or added is staged in the copy alone
            _reset(checkout, changes.staged(checkout).keys() - others.keys())
    except BaseException:
        if checkout.head() == head:
            _unstage(checkout, staged, paths.on_disk)
        raise
    finally:
        _journal(checkout).unlink(missing_ok=True)
    return str(checkout.head())


def recover(checkout: Checkout) -> None:
    """Unstage or record what a commit that was killed has left. The caller holds the lock."""
    if noted := files.read(_journal(checkout)):
        head, *paths = os.fsdecode(noted).split("\0")
        if str(checkout.head()) == head:
            _reset(checkout, set(paths))
        else:
            janitor.after_commit(checkout)
        _journal(checkout).unlink()


def message(
    marker: Marker,
    subject: str,
    stamps: list[tuple[str, str]],
    style: Convention,
    verbatim: bool = False,
    type_: str = "chore",
) -> str:
    """A commit message with the workflow's trailers. Its type is ``type_``, unless they imply one.

    A ``verbatim`` subject is reworded only where a linter would refuse it.
    """
    types = {
        trailers.TASK: convention.type_of(marker.kind),
        trailers.PHASE: "docs",
        trailers.ROLLBACK: "revert",
    }
    type_ = next((types[key] for key, _ in stamps if key in types), type_)
    subject = style.as_given(subject, type_) if verbatim else style.subject(subject, type_)
    stamps = [*trailers.of_workflow(marker.branch, marker.kind), *stamps]
    footer = "\n".join(trailers.folded(key, value, style.line_width) for key, value in stamps)
    return f"{subject}\n\n{footer}\n"


@contextmanager
def through_hooks(checkout: Checkout) -> Iterator[Git]:
    """Git, for a commit or a merge whose message has its trailers.

    Of our hooks, only those that judge run. The records are kept here, where the code is loaded.
    """
    yield checkout.git.with_env({"SMITH_AT_WORK": "1"})
    janitor.after_commit(checkout)


def _journal(checkout: Checkout) -> Path:
    return Path(checkout.git_dir, "smith-staged")


def _reset(checkout: Checkout, paths: Container[str]) -> None:
    staged = changes.staged(checkout).items()
    index.set_entries(checkout.git, {p: each.committed for p, each in staged if p in paths})


def _stage(git: Git, paths: Paths) -> None:
    index.set_entries(git, dict.fromkeys(paths.deleted, changes.NO_ENTRY))
    index.add(git, paths.on_disk)


def _unstage(checkout: Checkout, before: dict[str, changes.Staged], added: Sequence[str]) -> None:
    """Restore the index after a failed commit, or the next task would commit these paths."""
    now = changes.staged(checkout)
    entries = {path: each.committed for path, each in now.items() if path not in before}
    # An entry that is put back looks as if it were staged by hunk, so whole files stay as added.
    moved = (path for path in before.keys() - set(added) if now.get(path) != before[path])
    entries |= {path: before[path].in_index for path in moved}
    index.set_entries(checkout.git, entries)


@contextmanager
def _index_with(checkout: Checkout, entries: dict[str, str]) -> Iterator[dict[str, str]]:
    """Yield the environment for a copy of the index with these entries, if there are any."""
    if not entries:
        yield {}
        return
    with copied_index(checkout) as git:
        index.set_entries(git, entries)
        yield git.env
