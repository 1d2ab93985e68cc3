"""Tracks the evidence on a workflow's code, and what is missing before it may finish.

Evidence names the tree that it was gathered on, without the spec folder. So ticking a task keeps it
fresh, and any change to the code makes it stale.
"""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from smithgit import config
from smithgit.artifacts.model import Acceptance
from smithgit.config.globs import matches
from smithgit.git import index, objects, patches, refs, unsaved
from smithgit.git.checkout import Checkout
from smithgit.git.ids import EMPTY_TREE
from smithgit.git.program import Git
from smithgit.git.staging import edited_tree
from smithgit.model.evidence import Checks, Review
from smithgit.model.marker import WITH_CODE, WITHOUT_SPEC, Marker, WorkflowKind, WorkflowState
from smithgit.model.proof import Check, Proof, ProofVerdict
from smithgit.proof import findings
from smithgit.proof.paths import is_prose, may_hold_tests
from smithgit.proof.rendering import quotes
from smithgit.requirements import withdrawals
from smithgit.steps import changes, epics, ignored, target_conflicts
from smithgit.support import cache
from smithgit.support.files import is_within
from smithgit.support.wording import counted, listed
from smithgit.workflow.phases import FINISH, NEXT, Progress
from smithgit.workflow.survey import Workflow, progress_on_disk

CHECK = "git smith check"
REPORT = "report.md"
ACCEPT = f"{FINISH} --accept"
FIXED_ACCEPTANCE = {
    WorkflowKind.BUGFIX: "It does what was asked; for a bug, at the cause.",
    WorkflowKind.CHORE: "It does what was asked, and the code behaves as before.",
}


class Gap(NamedTuple):
    cause: str
    command: str
    kind: str = "work"  # or: uncommitted, conflict, checks, proof, review, rework


def code_tree(checkout: Checkout, marker: Marker, commit: str | None) -> str:
    """The id of a commit's tree without the spec folder."""
    key = commit or EMPTY_TREE, marker.spec_dir
    return cache.memo(checkout, "code-tree", key, lambda: objects.tree_without(checkout.git, *key))


def base_tree(checkout: Checkout, marker: Marker, fork: str) -> str:
    """``code_tree`` for the commit that the work began at, which has a cache of its own."""
    key = fork, marker.spec_dir
    return cache.memo(checkout, "base-tree", key, lambda: objects.tree_without(checkout.git, *key))


def working_tree(
    checkout: Checkout, marker: Marker, uncommitted: dict[str, str], *, store: bool = False
) -> str:
    """What ``code_tree`` would be once these changes, with their status letters, are committed.

    Only with ``store`` does git get their content, so that the tree can be checked out.
    """
    if not uncommitted:
        return code_tree(checkout, marker, checkout.head())
    if unsaved.edited_submodules(checkout, uncommitted):
        return refs.ABSENT  # no commit here can hold that, so it is evidence of none
    entries = {path: changes.NO_ENTRY for path, letters in uncommitted.items() if "D" in letters}
    # The disk may lack these, as outside a sparse checkout.
    if as_staged := {path for path, letters in uncommitted.items() if letters[1] == " "}:
        staged = changes.staged(checkout)
        entries |= {path: each.in_index for path, each in staged.items() if path in as_staged}

    def stage(git: Git) -> None:
        index.set_entries(git, entries)
        index.add_ids(git, [path for path in uncommitted if path not in entries], store=store)

    return code_tree(checkout, marker, edited_tree(checkout, checkout.head(), uncommitted, stage))


def acceptance(workflow: Workflow) -> tuple[Acceptance, ...]:
    """What a review grades. A spec without an acceptance list is graded by its requirements."""
    if workflow.marker.kind in WITHOUT_SPEC:
        return (Acceptance("AC-1", FIXED_ACCEPTANCE[workflow.marker.kind], (), "", 0),)
    return workflow.folder.acceptance or tuple(
        Acceptance(each.id, each.text, (each.id,), each.path, each.line)
        for each in workflow.folder.requirements
    )


def applicable(checks: list[dict[str, Any]], paths: list[str]) -> list[dict[str, Any]]:
    """The checks that apply to a change of these paths."""
    return [
        check
        for check in checks
        if not check["paths"] or any(matches(check["paths"], path) for path in paths)
    ]


def replayable(
    checkout: Checkout, fork: str, due: list[dict[str, Any]], changed: list[str]
) -> tuple[list[Check], list[Check]] | None:
    """Return the head's and the base's checks, or None if there is no test to replay."""
    try:
        earlier = applicable(config.load_committed(checkout, fork)["checks"], changed)
    except config.ConfigError:
        earlier = []  # this may be the change that fixes it
    ours, theirs = as_checks(due), as_checks(earlier)
    if not (ours or theirs):
        return None
    commands = sorted({each.run for each in (*ours, *theirs)})

    def on_base() -> bool:
        return may_hold_tests(objects.paths_in(checkout.git, fork), commands)

    has_tests = (
        any(each.junit for each in (*ours, *theirs))
        or may_hold_tests(changed, commands)
        or cache.memo(checkout, "base-has-tests", (fork, commands), on_base)
    )
    return (ours, theirs) if has_tests else None


def as_checks(configured: list[dict[str, Any]]) -> list[Check]:
    return [Check(c["run"], os.path.normpath(c["cwd"]), c.get("junit", "")) for c in configured]


def current_proof(checkout: Checkout, workflow: Workflow) -> Proof | None:
    """The proof of the committed code. None if there are tests, and they were not replayed."""
    marker, fork = workflow.marker, changes.fork_point(checkout, workflow)
    trees = base_tree(checkout, marker, fork), code_tree(checkout, marker, workflow.tip)
    if marker.proof and (marker.proof.base, marker.proof.head) == trees:
        return marker.proof
    changed = changes.committed(checkout, workflow)
    due = applicable(config.load(checkout)["checks"], changed)
    if replayable(checkout, fork, due, changed):
        return None
    reason = "the project has no test files" if due else "no check applies to this change"
    return Proof(*trees, ProofVerdict.NO_TESTS, reason)


def findings_of(marker: Marker, proof: Proof) -> list[str]:
    return findings.of(proof, needs_test=marker.kind != WorkflowKind.CHORE)


def superseded(workflow: Workflow, proof: Proof) -> set[str]:
    """The findings that the person accepted by approving a spec that supersedes requirements."""
    marker, folder = workflow.marker, workflow.folder
    approval = None if marker.run else marker.approvals.get("spec")
    if not (
        proof.requirements and approval and approval.fingerprint == folder.fingerprints.get("spec")
    ):
        return set()
    return withdrawals.superseded_findings(proof, withdrawals.marks(folder.requirements))


def unaccepted(checkout: Checkout, workflow: Workflow, proof: Proof) -> list[str]:
    """List the unaccepted findings. Anyone can type a trailer, so the marker must agree."""
    excused, accepted = superseded(workflow, proof), workflow.marker.accepted
    found = [each for each in findings_of(workflow.marker, proof) if each not in excused]
    if not (found and accepted):
        return found
    covered = findings.accepted_in(changes.history(checkout, workflow)[::-1])
    covered &= set(accepted.findings)
    if accepted.tree != proof.head:
        covered.discard(findings.UNPROVEN)
    return [each for each in found if each not in covered]


def gaps(checkout: Checkout, workflow: Workflow, uncommitted: list[str] | None = None) -> list[Gap]:
    """List what is missing before `finish`, in the order to deal with it.

    A caller that has just listed the ``uncommitted`` code spares git a look at every file.
    """
    marker, progress = workflow.marker, workflow.progress
    if progress.stage or progress.waits_for == "tasks":
        return [Gap(progress.blocker, progress.command)]
    if marker.kind == WorkflowKind.EPIC and not workflow.folder.children:
        return [Gap("the epic is not split into children", NEXT)]
    if marker.kind == WorkflowKind.EPIC:
        waiting = [
            each.id
            for each in epics.children(checkout, workflow)
            if each.state != WorkflowState.MERGED
        ]
        return [Gap(f"not merged yet: {', '.join(waiting)}", NEXT)] if waiting else []
    if marker.kind == WorkflowKind.DEBUG:
        report = f"{marker.spec_dir}/{REPORT}"
        written = checkout.git.has("HEAD", report)
        return [] if written else [Gap(f"{report} is not committed", NEXT)]
    return list(_code_gaps(checkout, workflow, uncommitted))


def progress_now(checkout: Checkout, workflow: Workflow) -> Progress:
    """Return the phase and the exact next action, judging by the files and the evidence."""
    progress = progress_on_disk(checkout, workflow)
    is_built = progress.waits_for in ("work", "finish")
    if not (is_built and workflow.marker.kind in WITH_CODE):
        return progress
    unfinished = "the work is checked and reviewed, but not handed over"
    ready = Gap(progress.blocker if workflow.marker.finished else unfinished, FINISH)
    gap = next(_code_gaps(checkout, workflow), ready)
    return progress._replace(blocker=gap.cause, command=gap.command)


def objections(review: Review) -> list[str]:
    """List a review's unmet items and blocking findings."""
    unmet = (f"{item.id}: {item.evidence}" for item in review.items if not item.met)
    blocking = (
        f"{finding.path or finding.kind}: {finding.message}"
        for finding in review.findings
        if finding.blocking
    )
    return [*unmet, *blocking]


def _code_gaps(
    checkout: Checkout, workflow: Workflow, uncommitted: list[str] | None = None
) -> Iterator[Gap]:
    marker = workflow.marker
    if operation := checkout.operation():
        yield Gap(f"a {operation} is in progress", "git status", "uncommitted")
    if marker.outdated:
        yield Gap(f"done against an older spec: {', '.join(marker.outdated)}", NEXT)
    changed = changes.committed(checkout, workflow)
    if not changed:
        yield Gap("nothing is committed yet", NEXT)
    if uncommitted is None:
        uncommitted = list(changes.uncommitted(checkout, marker))
    yield from _uncommitted_gaps(checkout, workflow, changed, uncommitted)
    # Resolving it changes the code, so checks and a review from before then would be wasted.
    if conflict := target_conflicts.find(checkout, workflow):
        yield Gap(*conflict, "conflict")
    tree = code_tree(checkout, marker, workflow.tip)
    due = applicable(config.load(checkout)["checks"], changed)
    if due and (cause := checks_problem(marker.checks, tree, due)):
        yield Gap(cause, CHECK, "checks")
    if not (proof := current_proof(checkout, workflow)):
        yield Gap("the proof is stale" if marker.proof else "there is no proof", CHECK, "checks")
    review = current_review(checkout, workflow, tree)
    if review and (held := objections(review)):
        yield Gap(f"the review objects: {held[0]}", NEXT, "rework")
    if proof and (found := unaccepted(checkout, workflow, proof)):
        yield Gap(_in_words(proof, found), NEXT, "proof")
    if not review and needs_review(marker, changed):
        yield Gap("the review is stale" if marker.review else "there is no review", NEXT, "review")


def _uncommitted_gaps(
    checkout: Checkout, workflow: Workflow, changed: list[str], uncommitted: list[str]
) -> Iterator[Gap]:
    if uncommitted and (hidden := set(uncommitted) & set(unsaved.hidden_edits(checkout))):
        cause = f"uncommitted, and hidden from git status: {listed(sorted(hidden))}"
        yield Gap(cause, unhiding(checkout, min(hidden)), "uncommitted")
    if uncommitted:
        cause = f"uncommitted (commit it, or have git ignore it): {listed(uncommitted)}"
        yield Gap(cause, "git status --short", "uncommitted")
    used = ignored.in_use(checkout, workflow, changed)
    inputs = checks.ignored if (checks := workflow.marker.checks) else []
    if source := ignored.source_among(used) or [path for path in used if path in inputs]:
        cause = (
            f"the code uses {listed(source)}, which git ignores "
            f"(commit it, or if it is meant to stay out, add the line /{source[0]} to .gitignore)"
        )
        add = ["git", "-C", checkout.root, "add", "--force", "--", *source]
        yield Gap(cause, shlex.join(add), "uncommitted")


def _in_words(proof: Proof, found: list[str]) -> str:
    lost = [each for each in found if each != findings.UNPROVEN]
    causes = [f"it withdraws {listed(lost)}"] if lost else []
    if quoted := quotes(withdrawals.among(proof, lost)):
        causes.append(f"so breaks {listed(quoted)}")
    return ", and ".join([*causes, *found[len(lost) :]])


def in_brief(proof: Proof, found: list[str]) -> str:
    """Count what the findings name, for a reader who is shown the proof too."""
    lost = sum(len(tests) for each, tests in findings.withdrawals(proof).items() if each in found)
    causes = [f"it rewrites, breaks or drops {counted(lost, 'old test')}"] if lost else []
    return ", and ".join([*causes, *(each for each in found if each == findings.UNPROVEN)])


def unhiding(checkout: Checkout, path: str) -> str:
    """The command after which git sees a file's edits again. Git takes one flag at a time."""
    update = ["git", "-C", checkout.root, "update-index"]
    flags = ("--no-assume-unchanged", "--no-skip-worktree")
    return " && ".join(shlex.join([*update, flag, "--", path]) for flag in flags)


def fresh_review(workflow: Workflow, tree: str) -> Review | None:
    """The review, if it is of this code and of the spec as it stands."""
    review, spec = workflow.marker.review, workflow.folder.fingerprints.get("spec")
    return review if review and (review.tree, review.spec) == (tree, spec) else None


def current_review(checkout: Checkout, workflow: Workflow, tree: str) -> Review | None:
    """The review, if it is fresh, or if the same diff has only moved to another base."""
    marker, review = workflow.marker, workflow.marker.review
    if not review or review.tree == tree:
        return fresh_review(workflow, tree)
    fork = changes.fork_point(checkout, workflow)
    return fresh_review(workflow, review.tree) if is_rebased(checkout, marker, fork, tree) else None


def is_rebased(checkout: Checkout, marker: Marker, fork: str, tree: str) -> bool:
    """Whether ``tree`` is the reviewed diff, applied to another base."""
    review = marker.review
    if not (review and review.patch) or fork == review.fork_point:
        return False
    return review.patch == patch_id(checkout, marker, fork, tree)


def patch_id(checkout: Checkout, marker: Marker, fork: str, tree: str) -> str:
    return patches.fingerprint(checkout.git, base_tree(checkout, marker, fork), tree)


def needs_review(marker: Marker, changed: list[str]) -> bool:
    """Prose and images alone need none, unless a reviewer has objected to this work before."""
    if marker.review and objections(marker.review):
        return True
    outside = [path for path in changed if not is_within(path, marker.spec_dir)]
    return not (outside and all(map(is_prose, outside)))


def checks_fail(checkout: Checkout, workflow: Workflow) -> bool:
    """Whether a check has failed on the committed code."""
    run, tree = workflow.marker.checks, code_tree(checkout, workflow.marker, workflow.tip)
    return bool(run and run.tree == tree and any(each.status for each in run.results))


def checks_problem(run: Checks | None, tree: str, due: list[dict[str, Any]]) -> str:
    if not run:
        return "the checks have not run"
    results = {(result.run, result.cwd): result.is_failure for result in run.results}
    if run.tree != tree or any((each["run"], each["cwd"]) not in results for each in due):
        return "the checks are stale"
    failed = [command for (command, _), status in results.items() if status]
    return f"the check `{failed[0]}` failed" if failed else ""
