"""The commits that smithgit makes on a workflow's branch."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from smithgit.errors import Refusal
from smithgit.git.checkout import Checkout
from smithgit.git.program import BY_NAME, Git, nul_separated
from smithgit.workflow import janitor, trailers
from smithgit.workflow.markers import Marker
from smithgit.workflow.standing import standing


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
    with through_hooks(checkout) as git:
        outcome = git.run(*command, "-m", message(marker, subject, stamps), stdin=literal)
        if outcome.status:
            said = (outcome.stdout + outcome.stderr).decode(errors="replace").strip()
            raise Refusal(f"git refused the commit: {said[-2000:]}", "put that right and try again")
    return checkout.git("rev-parse", "HEAD")


def message(marker: Marker, subject: str, stamps: list[tuple[str, str]]) -> str:
    stamps = [(trailers.WORKFLOW, marker.branch), *stamps]
    footer = "\n".join(f"{key}: {' '.join(value.split())}" for key, value in stamps)
    return f"{subject}\n\n{footer}\n"


@contextmanager
def through_hooks(checkout: Checkout) -> Iterator[Git]:
    """Git, for a commit or a merge. What our own hooks would import for their work is loaded here.

    So those that only keep records are skipped, and those that judge find the cache warm.
    """
    standing(checkout)
    yield checkout.git.with_env({"SMITH_AT_WORK": "1"})
    janitor.after_commit(checkout)
