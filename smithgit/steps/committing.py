"""The commits that smithgit makes on a workflow's branch, and how to find them again."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from smithgit import files
from smithgit.errors import Refusal
from smithgit.git import commits
from smithgit.git.checkout import Checkout
from smithgit.git.commits import Commit
from smithgit.git.ids import EMPTY_TREE
from smithgit.git.program import BY_NAME, nul_separated
from smithgit.steps import changes
from smithgit.workflow import folders, trailers
from smithgit.workflow.artifacts import edit
from smithgit.workflow.markers import Marker
from smithgit.workflow.survey import Workflow


def history(checkout: Checkout, workflow: Workflow) -> list[Commit]:
    """The branch's own commits, newest first."""
    if not workflow.tip:
        return []
    fork = changes.fork_point(checkout, workflow.marker, workflow.tip)
    before = [] if fork == EMPTY_TREE else [f"^{fork}"]
    return commits.select(checkout, workflow.tip, *before)[::-1]


def commit(
    checkout: Checkout,
    marker: Marker,
    paths: list[str],
    subject: str,
    stamps: list[tuple[str, str]],
) -> str:
    """Commit these paths alone, through the project's hooks. Whatever else is staged stays so."""
    git = checkout.git.with_env({"GIT_LITERAL_PATHSPECS": "1"})
    if present := [path for path in paths if os.path.lexists(f"{checkout.root}/{path}")]:
        git("add", "--intent-to-add", "--force", *BY_NAME, stdin=nul_separated(present))
    command = ("commit", "--quiet", "--only", "--allow-empty", "--cleanup=whitespace", *BY_NAME)
    # Hooks inherit the environment, so here each path is marked as literal instead.
    literal = nul_separated([f":(literal){path}" for path in paths])
    outcome = checkout.git.run(*command, "-m", message(marker, subject, stamps), stdin=literal)
    if outcome.status:
        said = (outcome.stdout + outcome.stderr).decode(errors="replace").strip()
        raise Refusal(f"git refused the commit: {said[-2000:]}", "put that right and try again")
    return checkout.git("rev-parse", "HEAD")


def message(marker: Marker, subject: str, stamps: list[tuple[str, str]]) -> str:
    stamps = [(trailers.WORKFLOW, marker.branch), *stamps]
    footer = "\n".join(f"{key}: {' '.join(value.split())}" for key, value in stamps)
    return f"{subject}\n\n{footer}\n"


@contextmanager
def marks(checkout: Checkout, marker: Marker, wanted: Mapping[str, bool]) -> Iterator[str]:
    """Set these tasks' marks in the file whose path is yielded, and take them back on failure.

    A mark that was set by hand goes back to what is committed, so that it cannot ride along.
    """
    (folder,) = folders.committed(checkout, [(marker, checkout.head())])
    path = f"{marker.spec_dir}/{folder.names['tasks']}"
    before = content = files.read(f"{checkout.root}/{path}") or b""
    target = {task.id: task.done for task in folder.tasks} | dict(wanted)
    for task in folders.working(checkout, marker).tasks:
        if task.done != target.get(task.id, task.done):
            content = edit.tick(content, task.id, not task.done)
    files.replace(f"{checkout.root}/{path}", content)
    try:
        yield path
    except BaseException:
        files.replace(f"{checkout.root}/{path}", before)
        raise
