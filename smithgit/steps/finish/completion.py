"""Checks that a workflow is complete, and marks it finished. Pushing and merging follow."""

from __future__ import annotations

import os
import shlex
import sys
from typing import TYPE_CHECKING, NamedTuple

from smithgit import hosting
from smithgit.git import diffs
from smithgit.git.checkout import Checkout
from smithgit.model.marker import Marker, WorkflowKind
from smithgit.model.proof import Accepted
from smithgit.proof import findings
from smithgit.proof.findings import UNPROVEN
from smithgit.steps import changes, committing, evidence, linking, proving, stacking
from smithgit.steps.finish import publish, summary
from smithgit.support import files, lock
from smithgit.support.errors import Refusal
from smithgit.workflow import convention, markers, names, survey, trailers
from smithgit.workflow.branches import Branches
from smithgit.workflow.survey import Workflow

if TYPE_CHECKING:
    from smithgit.index.describe import DescribeResult


class Finished(NamedTuple):
    workflow: Workflow
    title: str
    text: str  # of the pull request
    left: list[str]  # uncommitted files that are not code, such as those of `init`


class ProofRefusal(Refusal):
    """A refusal over the proof's findings. ``found`` has them all; the cause names only a few."""

    def __init__(self, cause: str, found: list[str]) -> None:
        fix = "add one that does" if found == [UNPROVEN] else "fix the code or the tests"
        meant = f"If it is meant, the person accepts it with: {evidence.ACCEPT}"
        super().__init__(cause, f"{fix} and run: {evidence.CHECK}. {meant}")
        self.found = found


def finish(checkout: Checkout, title: str | None = None, accept: bool = False) -> Finished:
    if not accept:  # the person accepts the findings that they have seen, and no new ones
        proving.check_if_due(checkout, despite_conflict=True)
    workflow = survey.active(checkout)
    marker = workflow.marker
    title = _title(checkout, marker, title)
    if marker.kind == WorkflowKind.PROTOTYPE:
        transfer = shlex.join(["git", "smith", "prototype", "transfer", marker.branch, "PATH"])
        raise Refusal(
            "a prototype is not merged",
            f"copy files out with: {transfer}, then run: git smith prototype close --verdict TEXT",
        )
    if checkout.operation() or not checkout.attached_branch():
        raise Refusal(f"a {checkout.operation() or 'bisect'} is in progress", "conclude it first")
    stacking.require_live_target(checkout, workflow)
    left = list(changes.dirty(checkout))
    gaps = evidence.gaps(checkout, workflow, [p for p in left if changes.is_code(marker, p)])
    # A pull request may have conflicts, and a merge refuses them itself.
    gaps = [each for each in gaps if each.kind != "conflict"]
    if gap := next((each for each in gaps if not (accept and each.kind == "proof")), None):
        cause = f"not ready to finish: {gap.cause}"
        if gap.kind == "proof" and (proof := evidence.current_proof(checkout, workflow)):
            raise ProofRefusal(cause, evidence.unaccepted(checkout, workflow, proof))
        raise Refusal(cause, f"run: {gap.command}")
    stacking.require_reviewed(checkout, workflow, workflow.targets, marker.target)
    workflow = _link(checkout, workflow)
    if pages := linking.outdated_pages(checkout, workflow):
        workflow = _commit_pages(checkout, workflow, pages)
    if gaps:
        workflow = _accept(checkout, workflow)
    if _is_unmarked_chore(checkout, workflow):
        with lock.exclusive(checkout):
            committing.commit(checkout, marker, committing.Paths(), "Mark as a chore", [])
        workflow = survey.active(checkout)
    text = summary.pull_request_text(checkout, workflow)
    target = marker.target  # under the name that it has now
    marker = markers.update(
        checkout, marker.branch, "Finish", lambda old: old._replace(finished=True, target=target)
    )
    return Finished(workflow._replace(marker=marker), title, text, left)


def _title(checkout: Checkout, marker: Marker, given: str | None) -> str:
    """The title in the project's commit convention, since it becomes a subject."""
    style, type_ = convention.of(checkout), convention.type_of(marker.kind)
    if given is not None:
        title = names.clean_title(given)  # it has no body to take the words that do not fit
        return style._replace(subject_width=sys.maxsize).as_given(title, type_)
    return style.subject(marker.title, type_) if style.first_letter else marker.title


def _is_unmarked_chore(checkout: Checkout, workflow: Workflow) -> bool:
    """CI would ask for a new test if no commit has the trailer, as after `new --here`."""
    marker = workflow.marker
    if marker.kind != WorkflowKind.CHORE or not marker.proof:
        return False
    is_unproven = UNPROVEN in findings.of(marker.proof, needs_test=True)
    history = changes.history(checkout, workflow)
    return is_unproven and not any(trailers.values(c.message, trailers.KIND) for c in history)


def _link(checkout: Checkout, workflow: Workflow) -> Workflow:
    """Commit the links that the finished work has changed, if there are any."""
    proof = workflow.marker.proof and evidence.current_proof(checkout, workflow)
    if not (proof and (writes := linking.at_the_end(checkout, workflow, proof))):
        return workflow
    with lock.exclusive(checkout), linking.writing(checkout, writes) as paths:
        committing.commit(checkout, workflow.marker, committing.Paths(paths), linking.SUBJECT, [])
    return survey.active(checkout)


def _commit_pages(checkout: Checkout, workflow: Workflow, pages: linking.Writes) -> Workflow:
    """Commit the system specs' generated pages. The evidence holds if nothing else has changed."""
    marker, fork = workflow.marker, changes.fork_point(checkout, workflow)
    old = evidence.code_tree(checkout, marker, workflow.tip)
    review = evidence.current_review(checkout, workflow, old)
    with lock.exclusive(checkout), linking.writing(checkout, pages) as paths:
        subject = "Update the system specs' requirements"
        commit = committing.commit(checkout, marker, committing.Paths(paths), subject, [])
    new = evidence.code_tree(checkout, marker, commit)
    if not pages.keys() >= set(diffs.between(checkout.git, old, new)):
        raise Refusal("a commit hook has changed the code", f"run: {evidence.CHECK}")
    patch = evidence.patch_id(checkout, marker, fork, new)

    def carried(now: Marker) -> Marker:
        if now.checks and now.checks.tree == old:
            now = now._replace(checks=now.checks._replace(tree=new))
        if now.proof and now.proof.head == old:
            now = now._replace(proof=now.proof._replace(head=new))
        if now.accepted and now.accepted.tree == old:
            now = now._replace(accepted=now.accepted._replace(tree=new))
        if review:
            now = now._replace(review=review._replace(tree=new, fork_point=fork, patch=patch))
        return now

    markers.update(checkout, marker.branch, subject, carried)
    return survey.active(checkout)


def _accept(checkout: Checkout, workflow: Workflow) -> Workflow:
    """Record the proof's findings in an empty commit, which is all that CI can see."""
    marker, proof = workflow.marker, evidence.current_proof(checkout, workflow)
    assert proof
    accepted = Accepted(proof.head, evidence.findings_of(marker, proof))
    stamps = [(trailers.ACCEPTED, each) for each in accepted.findings]
    with lock.exclusive(checkout):
        committing.commit(
            checkout, marker, committing.Paths(), "Accept the proof's findings", stamps
        )
    markers.update(checkout, marker.branch, "Accept", lambda old: old._replace(accepted=accepted))
    return survey.active(checkout)


def renew_descriptions(checkout: Checkout, workflow: Workflow) -> DescribeResult:
    from smithgit.index import describe  # slow, and of no use to `comments` and `issues`

    changed = changes.committed(checkout, workflow)
    return describe.refresh(checkout, describe.configured_agent(checkout), changed)


def has_host(checkout: Checkout, workflow: Workflow) -> bool:
    """Whether the work should go into a pull request, as far as this clone can tell."""
    branches = Branches(checkout)
    if not (branches.remotes and branches.targets(workflow.marker.target)):
        return False
    home = publish.route(checkout, workflow.marker.branch).home
    return hosting.is_hosted(checkout, home)


def push(checkout: Checkout, finished: Finished, draft: bool = False) -> publish.Published:
    """Push the branch, and open or update its pull request. On failure the text is in a file."""
    marker = finished.workflow.marker
    proposal = publish.Proposal(
        marker.branch, marker.target, finished.title, finished.text, marker.pull_request, draft
    )
    try:
        _require_reviewed_on_remote(checkout, finished.workflow)
        published = publish.publish(checkout, proposal)
    except Refusal as refusal:
        kept = f"{checkout.git_dir}/PULL_REQUEST.md"
        files.replace(kept, os.fsencode(f"{finished.text}\n"))
        raise Refusal(f"{refusal.cause} (the text is kept in {kept})", refusal.hint) from None
    reason = "Note the pull request"
    markers.update(
        checkout, marker.branch, reason, lambda old: old._replace(pull_request=published.url)
    )
    return published


def _require_reviewed_on_remote(checkout: Checkout, workflow: Workflow) -> None:
    """Refuse if the pull request would include unreviewed commits from the local target."""
    target = workflow.marker.target
    home = publish.route(checkout, workflow.marker.branch).home
    commit = publish.fetch_target(checkout, home, target)
    stacking.require_reviewed(checkout, workflow, [commit], f"{home}/{target}")
