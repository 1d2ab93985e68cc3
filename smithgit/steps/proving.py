"""Gathers the proof of a workflow or of one task, and records it in the marker."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any

from smithgit import config
from smithgit.git import diffs, unsaved
from smithgit.git.checkout import Checkout
from smithgit.model.evidence import CheckResult, Checks
from smithgit.model.marker import WITH_CODE, Marker
from smithgit.model.proof import (
    Check,
    Evidence,
    Loss,
    Method,
    Proof,
    ProofVerdict,
    TaskProof,
    Withdrawal,
)
from smithgit.proof import Options, passes, paths, prove
from smithgit.requirements import catalog
from smithgit.secrets.names import is_secret_path
from smithgit.secrets.redact import redact
from smithgit.steps import changes, checks, evidence
from smithgit.support.errors import SmithError
from smithgit.support.wording import printable
from smithgit.workflow import markers, survey, trailers
from smithgit.workflow.survey import Workflow

MAX_UNCOMMITTED = 100 << 20  # bytes that a proof may put into the object store
MAX_PASSING, MAX_WITHDRAWN = 500, 5_000  # tests in a marker
VERIFY_SECONDS = 120  # old code may hang on a new command


def in_terminal(checkout: Checkout, quiet: bool = False) -> Options:
    """Shows a line for each run, and the checks' output. If ``quiet``, only at a terminal."""

    def show(output: bytes) -> None:
        sys.stderr.buffer.write(output)
        sys.stderr.flush()

    def announce(step: str) -> None:
        purpose, _, command = printable(step).partition(": ")
        line = f"$ {command}" if purpose == "checks" else f"Proof, {purpose}: {command}"
        print(line, file=sys.stderr, flush=True)

    copy = config.load(checkout)["worktree.copy"]
    is_shown = not quiet or sys.stderr.isatty()
    return Options(copy=copy, on_output=show if is_shown else None, on_progress=announce)


def prove_workflow(
    checkout: Checkout,
    workflow: Workflow,
    configured: list[dict[str, Any]],
    options: Options,
    *,
    uncommitted: dict[str, str] | None = None,
    hunk_seconds: float = 0,
    fresh: bool = False,
    fail_fast: bool = False,
) -> Proof | None:
    """Prove the workflow's tip, with any ``uncommitted`` changes, against where it began.

    It records nothing: ``as_stored`` gives the value for a marker, and ``results_of`` the checks'
    results. None means that there is no test to replay, and that no check has run.
    """
    marker, fork = workflow.marker, changes.fork_point(checkout, workflow)
    changed = [*changes.committed(checkout, workflow), *(uncommitted or ())]
    due = evidence.applicable(configured, changed)
    if not (both := evidence.replayable(checkout, fork, due, changed)):
        return None
    base = evidence.base_tree(checkout, marker, fork)
    if uncommitted:
        head = evidence.working_tree(checkout, marker, uncommitted, store=True)
    else:
        head = evidence.code_tree(checkout, marker, workflow.tip)
    try:
        proof = prove(
            checkout,
            base,
            head,
            *both,
            options,
            hunk_seconds=hunk_seconds,
            fresh=fresh,
            fail_fast=fail_fast,
        )
    except (SmithError, OSError) as error:
        proof = Proof(
            base, head, ProofVerdict.UNKNOWN, redact(f"no clean copy could be made: {error}")
        )
        return proof._replace(withdrawn=_sound_on_base(checkout, base, both[1] or both[0], options))
    return catalog.with_requirements(checkout, fork, proof)


def results_of(proof: Proof, due: list[dict[str, Any]]) -> list[CheckResult] | None:
    """Return the checks' results from a proof, or None if it did not run them all."""
    if len(proof.checks) != len(due):
        return None
    pairs = zip(due, proof.checks, strict=True)
    return [
        CheckResult(check["run"], check["cwd"], ran.status, ran.seconds) for check, ran in pairs
    ]


def as_stored(proof: Proof) -> Proof:
    """Drop a proof's output and diffs, since a marker is pushed and most commands read it."""
    return proof._replace(
        checks=(),
        fails_before=proof.fails_before[:MAX_PASSING],
        withdrawn=proof.withdrawn[:MAX_WITHDRAWN],
        edited=tuple(each._replace(diff="") for each in proof.edited[:MAX_PASSING]),
    )


def check(
    checkout: Checkout,
    workflow: Workflow,
    hunk_seconds: float = 0,
    fresh: bool = False,
    quiet: bool = False,
) -> tuple[list[CheckResult], Proof | None]:
    """Run the checks once, as the proof's first run, and record both.

    A clean copy lacks what git ignores, so a check that fails there is settled in the checkout.
    """
    marker, configured = workflow.marker, config.load(checkout)["checks"]
    dirty = changes.uncommitted(checkout, marker)

    def in_checkout() -> list[CheckResult]:
        execute = checks.quietly if quiet else checks.in_terminal
        return checks.run_and_record(checkout, workflow, configured, execute, None, dirty)

    changed, uncommitted, _ = checks.on_disk(checkout, workflow, dirty)
    due, fork = evidence.applicable(configured, changed), changes.fork_point(checkout, workflow)
    if marker.kind not in WITH_CODE:
        return in_checkout(), None
    if obstacle := _obstacle(checkout, uncommitted):
        # Not recorded, so `finish` asks for a proof once the work is committed.
        has_tests = evidence.replayable(checkout, fork, due, changed)
        return in_checkout(), Proof("", "", ProofVerdict.UNKNOWN, obstacle) if has_tests else None

    def attempt(fail_fast: bool) -> Proof | None:
        return prove_workflow(
            checkout,
            workflow,
            configured,
            in_terminal(checkout, quiet),
            uncommitted=uncommitted,
            hunk_seconds=hunk_seconds,
            fresh=fresh,
            fail_fast=fail_fast,
        )

    if not (proof := attempt(fail_fast=True)):
        return in_checkout(), None
    results = results_of(proof, due)
    record: dict[str, Any] = {}
    if results is not None and proof.checks_pass and not proof.ran_other_code:
        checks.note(checkout, results, task=None, commit=workflow.tip)
        record["checks"] = Checks(proof.head, results)
    else:
        print("A clean copy did not settle the checks. In this checkout:", file=sys.stderr)
        results = in_checkout()
        if any(each.status for each in results):
            return results, None
        is_prose = proof.verdict is ProofVerdict.PROSE
        if not (proof.checks_pass or is_prose):
            proof = attempt(fail_fast=False) or proof  # one failure must not hide all the rest
        failed = [each for each in proof.checks if each.status and not is_prose]
        if failed and quiet:
            print(f"It failed only in the clean copy:\n{failed[0].output}", file=sys.stderr)
        if failed and (proof.withdrawn or proof.verdict is not ProofVerdict.PROVEN):
            reason = (
                f"`{failed[0].check.run}` passes in the checkout, but not in a clean copy. "
                f"If it needs ignored files, list them under worktree.copy in {config.PATH}"
            )
            # Only a need that the base had too can excuse a change that no test shows.
            _, earlier = evidence.replayable(checkout, fork, due, changed) or ([], [])
            options = in_terminal(checkout, quiet)
            is_excused = proof.verdict is ProofVerdict.UNPROVEN and any(
                each.check in earlier and not passes(checkout, proof.base, each.check, options)
                for each in failed
                if each.method is not Method.EXIT_STATUS
            )
            verdict = ProofVerdict.UNKNOWN if is_excused else proof.verdict
            proof = proof._replace(verdict=verdict, reason=reason)
    record["proof"] = as_stored(proof)
    markers.update(checkout, marker.branch, "Record proof", lambda old: old._replace(**record))
    return results, proof


def check_if_due(checkout: Checkout, despite_conflict: bool = False) -> None:
    """Run the checks and gather the proof, if that is the next thing that the work lacks."""
    workflow = survey.active(checkout)
    gaps = evidence.gaps(checkout, workflow) if workflow.marker.kind in WITH_CODE else []
    gaps = [gap for gap in gaps if not (despite_conflict and gap.kind == "conflict")]
    if gaps and gaps[0].kind == "checks":
        results, _ = check(checkout, workflow, quiet=True)
        if results and not any(each.status for each in results):
            print("The checks passed.", file=sys.stderr)


def task_trees(checkout: Checkout, uncommitted: dict[str, str]) -> tuple[str, str]:
    """Returns two trees: the code before the current task, and with these changes committed."""
    workflow = survey.active(checkout)  # a task that runs beside it may have been committed since
    marker, fork = workflow.marker, changes.fork_point(checkout, workflow)
    # Commits made by hand since the last task are this one's work too.
    ends = (
        commit.id
        for commit in changes.history(checkout, workflow)
        if any(trailers.values(commit.message, key) for key in (trailers.TASK, trailers.ROLLBACK))
    )
    base = evidence.base_tree(checkout, marker, next(ends, fork))
    return base, evidence.working_tree(checkout, marker, uncommitted, store=True)


def prove_task(checkout: Checkout, base: str, head: str, verify: str | None) -> TaskProof:
    """Replay the tests that a task has changed between these trees."""
    if base == head:
        return TaskProof()
    changed = diffs.between(checkout.git, base, head)
    due = evidence.applicable(config.load(checkout)["checks"], changed)
    options, found = in_terminal(checkout, quiet=True), TaskProof()
    try:
        found = TaskProof(turned_green(checkout, base, head, due, options))
        quiet = Options(copy=options.copy, timeout=VERIFY_SECONDS)
        if verify and passes(checkout, base, Check(verify), quiet):
            found = found._replace(verify_passed_before=True)
    except (SmithError, OSError) as error:  # the task is done all the same
        print(printable(f"Its tests were not replayed: {error}"), file=sys.stderr)
    return found


def record_task(checkout: Checkout, marker: Marker, task: str, found: TaskProof) -> None:
    def noted(old: Marker) -> Marker:
        others = {id_: each for id_, each in old.task_proofs.items() if id_ != task}
        return old._replace(task_proofs=others | ({task: found} if any(found) else {}))

    if found != marker.task_proofs.get(task, TaskProof()):
        markers.update(checkout, marker.branch, f"Record the proof of {task}", noted)


def turned_green(
    checkout: Checkout, base: str, head: str, due: list[dict[str, Any]], options: Options
) -> tuple[Evidence, ...]:
    """Replay the tests that differ between two trees, and return those that fail on the first."""
    changed = diffs.between(checkout.git, base, head) if due else []
    if not any(map(paths.may_be_test, changed)):
        return ()
    proof = prove(checkout, base, head, evidence.as_checks(due), (), options, narrow=True)
    return proof.fails_before[:MAX_PASSING]


def _sound_on_base(
    checkout: Checkout, base: str, due: list[Check], options: Options
) -> tuple[Withdrawal, ...]:
    """For a change that cannot be proved, lists each check that passes on the base as broken."""
    from smithgit.proof.run import as_test

    with suppress(SmithError, OSError):
        sound = [each for each in due if passes(checkout, base, each, options)]
        return tuple(Withdrawal(as_test(each), Loss.BROKEN) for each in sound)
    return ()


def _obstacle(checkout: Checkout, uncommitted: dict[str, str]) -> str:
    """Why these changes cannot go into the object store, if they cannot."""
    if edited := unsaved.edited_submodules(checkout, uncommitted):
        return f"the submodule {edited[0]} has uncommitted changes"
    for path, letters in uncommitted.items():
        if letters == "??" and is_secret_path(path):
            return f"{path} may hold secrets, and git does not ignore it"
    full = (f"{checkout.root}/{path}" for path in uncommitted)
    size = sum(os.lstat(path).st_size for path in full if os.path.lexists(path))
    return "over 100 MB is uncommitted" if size > MAX_UNCOMMITTED else ""
