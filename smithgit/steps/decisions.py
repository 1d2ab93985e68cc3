"""Says in a few lines what the person accepts with `approve` or `finish`, for a client's popup."""

from __future__ import annotations

import re

from smithgit.artifacts import sections
from smithgit.git.checkout import Checkout
from smithgit.model.marker import WITH_CODE
from smithgit.proof import render
from smithgit.steps import approve, changes, evidence, texts
from smithgit.support import files
from smithgit.support.wording import blank_controls, clipped, counted, listed
from smithgit.workflow import folders, phases, survey

MAX_ITEMS = 8  # in each list
MAX_BRIEF = 5  # in each of the proof's lists, and of the reviewer's notes
WIDTH = 160
MAX_NEW, NEW_WIDTH = 24, 400  # for the new text of an amendment, which is what gets approved
_BULLET = re.compile(r"^\s*[-*+]\s+(\[[ xX]\]\s+)?")
_TICK = re.compile(r"\[[xX]\]")


def to_approve(checkout: Checkout, everything: bool) -> list[str]:
    """Describe the artifacts that wait for approval. Of an amendment, show the changed lines."""
    approval = approve.approve(checkout, dry_run=True, everything=everything)
    marker, stages = approval.workflow.marker, approval.stages
    folder = folders.working(checkout, marker)
    lines = [
        _line(f'It accepts the {", ".join(stages)} of "{marker.title}", in {marker.spec_dir}/')
    ]
    if approval.diff.strip():
        lines += _amendment(approval.diff)
        return lines + ([f"To recheck: {listed(approval.outdated)}"] if approval.outdated else [])
    if "spec" in stages:
        lines += _list([f"{each.id}: {each.text}" for each in folder.requirements])
    if "plan" in stages:
        plan = files.read(f"{checkout.root}/{phases.artifact_path(marker, folder, 'plan')}")
        bodies = (each.body for each in sections.split(texts.decoded(plan or b"")))
        lines += _list([f"Plan: {' '.join(bodies)}"])
    if "tasks" in stages:
        lines += _list([f"{each.id}: {each.title}" for each in folder.tasks])
    return lines


def _amendment(diff: str) -> list[str]:
    """List the new lines and then the old, without those that only gained or lost a tick."""
    edits = [each for each in diff.split("\n") if not each.startswith(("+++ ", "--- "))]
    new, old = ([each[1:] for each in edits if each[:1] == sign] for sign in "+-")

    def shown(label: str, these: list[str], others: list[str]) -> list[str]:
        unticked = {_TICK.sub("[ ]", each, 1) for each in set(others) - set(these)}
        kept = (each for each in these if _TICK.sub("[ ]", each, 1) not in unticked)
        plain = (_BULLET.sub("", each).replace("**", "") for each in kept)
        return [f"{label}: {each}" for each in plain if each.strip()]

    return _list(shown("Now", new, old), MAX_NEW, NEW_WIDTH) + _list(shown("Was", old, new))


def to_finish(checkout: Checkout, accept: bool) -> list[str]:
    """Describe the change that would be handed over, and the evidence for it."""
    workflow = survey.active(checkout)
    marker, changed = workflow.marker, changes.committed(checkout, workflow)
    code = [path for path in changed if not files.is_within(path, marker.spec_dir)] or changed
    what = f"{counted(len(code), 'file')}: {listed(code)}"
    lines = [_line(f'It hands "{marker.title}" to {marker.target}, with {what}')]
    if marker.kind not in WITH_CODE:
        return lines
    gaps = evidence.gaps(checkout, workflow)
    accepted = [gap for gap in gaps if accept and gap.kind == "proof"]
    if proof := evidence.current_proof(checkout, workflow):
        if accepted:
            found = evidence.in_brief(proof, evidence.unaccepted(checkout, workflow, proof))
            lines.append(f"You accept what the proof found: {found}")
        lines += _list(render(proof, MAX_BRIEF, kind=marker.kind).splitlines(), MAX_NEW)
    if gaps := [gap for gap in gaps if gap not in accepted]:
        return [*lines, *_list([f"Still open: {gap.cause}" for gap in gaps])]
    if not marker.review:
        return [*lines, "  Prose needs no review."]
    notes = [f"The reviewer notes: {each.message}" for each in marker.review.findings]
    return [*lines, "  The review passed.", *_list(notes, MAX_BRIEF)]


def _list(items: list[str], most: int = MAX_ITEMS, width: int = WIDTH) -> list[str]:
    more = [f"and {len(items) - most} more"] if items[most:] else []
    return [f"  {_line(each, width)}" for each in (*items[:most], *more)]


def _line(text: str, width: int = WIDTH) -> str:
    return clipped(" ".join(blank_controls(text).split()), width)
