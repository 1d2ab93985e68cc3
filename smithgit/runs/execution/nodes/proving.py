"""Proves a run's finished work in the sandbox."""

from __future__ import annotations

from contextlib import suppress

from smithgit.artifacts.model import Task
from smithgit.git import diffs, index, objects
from smithgit.git.program import GitError
from smithgit.model.marker import WorkflowKind
from smithgit.model.proof import Loss, Proof, ProofVerdict, TaskProof
from smithgit.proof.findings import withdrawals as withdrawal_findings
from smithgit.proof.paths import is_prose, may_be_test
from smithgit.proof.rendering import quotes
from smithgit.requirements import withdrawals
from smithgit.runs.execution import run_checks
from smithgit.runs.execution.state import RunState
from smithgit.steps import evidence, linking, proving
from smithgit.steps.step_prompts import MAX_TESTS

HUNK_SECONDS = 300  # at most, and no more than half of a step's time


def links_of(state: RunState, task: Task) -> linking.Writes:
    """Replay the tests of a task whose work is staged, and return the files to commit with it."""
    checkout, old = state.workspace.checkout, state.code_tree
    new = objects.tree_without(checkout.git, index.write_tree(checkout.git), state.marker.spec_dir)
    changed = diffs.between(checkout.git, old, new)
    due, green = evidence.applicable(state.settings["checks"], changed), TaskProof().fails_before
    if due and any(map(may_be_test, changed)):
        # The proof of the whole change meets the same error, and reports it.
        with run_checks.sandboxed(state) as options, suppress(GitError, OSError):
            green = proving.turned_green(checkout, old, new, due, options)
    return linking.for_task(checkout, state.workflow, task, old, new, green)


def perform(state: RunState) -> bool:
    """Prove the work, unless that is done. The first findings go back to the worker."""
    marker = state.marker
    trees = evidence.base_tree(state.workspace.checkout, marker, str(marker.base)), state.code_tree
    if marker.proof and (marker.proof.base, marker.proof.head) == trees:
        return False
    found = None
    is_chore = marker.kind == WorkflowKind.CHORE  # it changes no behaviour for a test to hold
    if state.settings["checks"]:
        with run_checks.sandboxed(state) as options:
            found = proving.prove_workflow(
                state.workspace.checkout,
                state.workflow,
                state.settings["checks"],
                options._replace(on_progress=lambda step: state.tell(f"proof, {step}")),
                hunk_seconds=0 if is_chore else min(HUNK_SECONDS, (options.timeout or 0) / 2),
            )
    found = found or Proof(*trees, ProofVerdict.NO_TESTS, "no check runs tests on this change")
    state.marker = marker = marker._replace(proof=proving.as_stored(found))
    if writes := linking.at_the_end(state.workspace.checkout, state.workflow, found):
        with linking.writing(state.workspace.checkout, writes) as paths:
            state.workspace.stage(dict.fromkeys(paths, "M"))
            state.commit(paths, linking.SUBJECT, [])
    # What the spec supersedes or a chore moves is for the operator to decide, not for the worker.
    meant = withdrawals.superseded_findings(found, withdrawals.marks(state.folder.requirements))
    meant |= _after_a_move(state, found) if is_chore else set()
    findings = [each for each in evidence.findings_of(marker, found) if each not in meant]
    if findings and not state.run.told_findings:
        broken = [f"It breaks {each}" for each in quotes(withdrawals.among(found, findings))]
        lines = "\n".join(f"- {each}" for each in [*findings[:MAX_TESTS], *broken[:MAX_TESTS]])
        state.note(rework=state.prompts.say("findings", findings=lines), told_findings=True)
        state.save("Note the proof's findings")
    return True


def _after_a_move(state: RunState, proof: Proof) -> set[str]:
    """Where a code file is gone, the findings about old tests that no longer load."""
    git, trees = state.workspace.checkout.git, (proof.base, proof.head)
    gone = {*diffs.between(git, *trees)} - {*diffs.written_files(git, *trees)}
    if all(may_be_test(path) or is_prose(path) for path in gone):
        return set()
    unloaded = tuple(each for each in proof.withdrawn if each.loss is Loss.NOT_LOADED)
    return set(withdrawal_findings(proof._replace(withdrawn=unloaded)))
