"""The commit trailers that tie a commit to its workflow, even where there are no records."""

from __future__ import annotations

import os

from smithgit import files
from smithgit.git.checkout import Checkout

WORKFLOW = "Smith-Workflow"
TASK = "Smith-Task"
VERIFIED = "Smith-Verified"
ROLLBACK = "Smith-Rollback"
EVERYTHING = "all"  # what a rollback of the whole workflow names
PHASE = "Smith-Phase"  # only on commits made while the gate was closed
SCISSORS = b" >8 ------------------------"  # below this line, `commit -v` shows the diff


def values(message: str, key: str) -> list[str]:
    """Looks at every line, since a squash leaves trailers indented or in mid-message."""
    pairs = (line.strip().partition(":") for line in message.split("\n"))
    return [value.strip() for name, _, value in pairs if name == key and value.strip()]


def any_names(checkout: Checkout, commits: str, branch: str) -> bool:
    """Whether a commit in this range belongs to the workflow on ``branch``."""
    search = ("--fixed-strings", f"--grep={WORKFLOW}: {branch}", "--format=%B")
    return branch in values(checkout.git("rev-list", *search, commits), WORKFLOW)


def stamp(checkout: Checkout, path: str, trailers: list[tuple[str, str]]) -> None:
    """Put these trailers on the message in a file, in place of any phase from before an amend."""
    if not trailers:
        return
    lines = (files.read(path) or b"").split(b"\n")
    if not _has_subject(checkout, lines):
        return  # With trailers in it, an empty message would no longer abort the commit.
    message = b"\n".join(line for line in lines if not line.startswith(f"{PHASE}: ".encode()))
    options = (f"--trailer={key}: {value}" for key, value in trailers)
    placing = ("--no-divider", "--where=end", "--if-exists=addIfDifferent", "--if-missing=add")
    stamped = checkout.git("interpret-trailers", *placing, *options, stdin=message + b"\n")
    files.replace(path, os.fsencode(stamped) + b"\n")


def _has_subject(checkout: Checkout, lines: list[bytes]) -> bool:
    comment = None
    for line in lines:
        if line.endswith(SCISSORS):
            break
        if not line.strip() or line.startswith(b"Signed-off-by:"):
            continue
        if line[:1].isalnum():
            return True
        comment = comment or checkout.git.run("stripspace", "--comment-lines", stdin=b"\n").stdout
        if line.split()[0] != comment.strip():  # core.commentChar, as a word: "#12" is a subject
            return True
    return False
