"""Runs each tree's tests on the other's code, to see what a change shows and what it takes away.

found = prove(checkout, "main", "HEAD", [Check("pytest -q")])
print(render(found))
found.checks_pass, found.refuses(needs_test=True)

The parts that run tests are slow to import, so each function imports them when it is called.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from smithgit.git.checkout import Checkout
from smithgit.model.proof import Check, EditedTest, Proof, ProofVerdict
from smithgit.proof.options import Options
from smithgit.proof.rendering import render
from smithgit.support.errors import SmithError

if TYPE_CHECKING:
    from smithgit.proof.run import Report

__all__ = [
    "Check",
    "Options",
    "Proof",
    "ProofVerdict",
    "edited_tests",
    "passes",
    "prove",
    "render",
    "run_check",
]


def prove(
    checkout: Checkout,
    base: str,
    head: str,
    checks: Sequence[Check],
    base_checks: Sequence[Check] = (),
    options: Options | None = None,
    *,
    narrow: bool = False,
    hunk_seconds: float = 0,
    fresh: bool = False,
    fail_fast: bool = False,
) -> Proof:
    """``base`` and ``head`` name commits or trees. ``checkout`` lends its installed dependencies.

    ``base_checks`` are those that the base's config had; by default they are ``checks``.
    ``narrow`` asks only which of the changed test files' tests fail before.
    ``hunk_seconds`` is the time to spend on reverting hunks.
    ``fresh`` ignores remembered results, as after a change to the machine.
    ``fail_fast`` replays nothing once a check has failed on the head.
    """
    from smithgit.git import scratch
    from smithgit.proof import runs
    from smithgit.proof.change import Change
    from smithgit.proof.prover import Prover

    options = options or Options()
    checks, base_checks = list(checks), list(base_checks or checks)
    for check in (*checks, *base_checks):
        for path in (check.cwd, check.junit):
            if path.startswith("/") or ".." in path.split("/"):
                raise SmithError(f"a check names {path!r}", "give a path within the repository")
    trees = scratch.tree_id(checkout, base), scratch.tree_id(checkout, head)
    slot = runs.slot(trees, checks, base_checks, options.sandboxed, narrow, hunk_seconds)
    if not fresh and (known := runs.recall(checkout, slot, Proof)):
        return known
    change = Change(checkout, *trees, [*checks, *base_checks])
    with runs.Runs(checkout, change, head, options, fresh) as started:
        prover = Prover(change, started, checks, base_checks)
        proof = prover.prove(narrow=narrow, hunk_seconds=hunk_seconds, fail_fast=fail_fast)
    is_sound = proof.checks_pass and proof.verdict is not ProofVerdict.UNKNOWN
    started.remember(failures=is_sound)
    if is_sound:
        runs.remember(checkout, slot, proof)
    return proof


def passes(checkout: Checkout, tree: str, check: Check, options: Options) -> bool:
    """Whether one command succeeds on the code of an earlier tree."""
    from smithgit.proof import runs
    from smithgit.proof.change import Change

    change = Change(checkout, tree, tree, [check])
    quiet = options._replace(log=None, on_output=None)
    with runs.Runs(checkout, change, tree, quiet, fresh=False) as started:
        # Not as a replay, in which a test runner always exits with 0.
        [report] = started.run("the base", change.base.files, [check], replay=False).reports
    started.remember(failures=False)
    return not (report.result.status or report.foreign)


def run_check(
    checkout: Checkout,
    base: str,
    head: str,
    check: Check,
    options: Options,
    *,
    replay: bool = False,
    remember_failure: bool = True,
) -> Report:
    """Run one check in a clean copy of ``head``. Its proof then uses the remembered result.

    A ``replay`` goes on after a failure, whatever the command's options say.
    """
    from smithgit.proof import runs
    from smithgit.proof.change import Change

    change = Change(checkout, base, head, [check])
    with runs.Runs(checkout, change, head, options, fresh=True) as started:
        [report] = started.run("checks", change.head.files, [check], replay=replay).reports
    started.remember(failures=remember_failure)
    return report


def edited_tests(checkout: Checkout, proof: Proof) -> list[EditedTest]:
    """The old tests that a change edits, with their diffs, which a stored proof lacks."""
    from smithgit.proof.change import Change

    if not proof.edited:
        return []
    change = Change(checkout, proof.base, proof.head, [])
    change.test_paths |= {each.file for each in proof.edited if not each.file.endswith(".rs")}
    change.learn({each.file for each in proof.edited if each.title})
    named = {each.file for each in proof.edited}  # else a new test file would pass for a helper
    return [each for each in change.edited_tests() if each.file in named]
