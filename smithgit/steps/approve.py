"""Records the operator's approval of what the committed artifacts say."""

from __future__ import annotations

from smithgit.errors import Refusal
from smithgit.git.checkout import Checkout
from smithgit.workflow import folders, markers, phases, survey
from smithgit.workflow.markers import Marker
from smithgit.workflow.survey import Workflow


def approve(checkout: Checkout) -> tuple[list[str], Workflow]:
    """Approve the phase's artifact. Returns the stages approved, and the workflow after that."""
    workflow = survey.active(checkout)
    marker, folder, tip = workflow.marker, workflow.folder, workflow.tip
    stages = _awaiting(checkout, workflow)
    assert tip
    given = {stage: {"fingerprint": folder.fingerprints[stage], "commit": tip} for stage in stages}

    def add_approvals(latest: Marker) -> Marker:
        return latest._replace(approvals=latest.approvals | given)

    reason = f"Approve {', '.join(stages)}"
    updated = markers.update(checkout, marker.branch, reason, add_approvals, keep=[tip])
    return stages, workflow._replace(marker=updated)


def _awaiting(checkout: Checkout, workflow: Workflow) -> list[str]:
    """The current stage. One approval of an amendment also covers the other amended artifacts."""
    marker, folder, progress = workflow.marker, workflow.folder, workflow.progress
    if progress.waits_for not in ("approval", "amendment"):
        progress = survey.progress_on_disk(checkout, workflow)
        raise Refusal(f"nothing to approve: {progress.blocker}", f"run: {progress.command}")
    stages = [
        stage
        for stage, fingerprint in folder.fingerprints.items()
        if stage == progress.phase
        or (
            stage in marker.approvals
            and marker.approvals[stage]["fingerprint"] != fingerprint
            and not phases.errors(folder, stage)
        )
    ]
    # The operator has read the file on disk, so that has to be the text which is approved.
    on_disk = folders.working(checkout, marker).fingerprints
    for stage in stages:
        if on_disk.get(stage, folder.fingerprints[stage]) != folder.fingerprints[stage]:
            raise Refusal(
                f"{phases.artifact_path(marker, folder, stage)} has uncommitted changes",
                f"run: {phases.commit_command(marker, stage)}",
            )
    return stages
