"""The text of a workflow's pull request: what was asked for, what was done, and what shows it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from smithgit.artifacts import sections
from smithgit.artifacts.model import Acceptance, Stage
from smithgit.git import patches
from smithgit.git.checkout import Checkout
from smithgit.index.roles import LONG, VERY_LONG
from smithgit.model.evidence import Grade, ReviewFinding
from smithgit.model.marker import WITH_CODE, Marker, WorkflowKind
from smithgit.proof import render
from smithgit.steps import changes, evidence
from smithgit.steps.finish import template
from smithgit.steps.finish.markup import bullet, code, inline, paragraphs
from smithgit.support.files import is_within
from smithgit.workflow import phases, task_commits, trailers
from smithgit.workflow.survey import Workflow

MAX_OPENING = 3000  # characters of the problem, and of the change
MAX_SECTION = 6000  # characters, so that all of them fit into GitHub's 65,536
MAX_TESTS = 20  # in each list of the proof
_TRAILER = re.compile(r"(?im)^(?:smith-\w+|[\w-]+-by): .*(?:\n[ \t].*)*")
_LOCK_FILE = re.compile(r"[.-]lock(?:\.\w+)?$|(?:^|/)go\.sum$")


def pull_request_text(checkout: Checkout, workflow: Workflow) -> str:
    marker, folder = workflow.marker, workflow.folder
    changed = changes.committed(checkout, workflow)
    fork = changes.fork_point(checkout, workflow)
    tests = [
        _section("Proof", _proof(checkout, workflow)),
        _section("Evidence", _evidence(checkout, workflow, changed)),
    ]
    opening = template.fill(
        template.read(checkout, fork),
        _problem(checkout, workflow),
        _change(checkout, workflow, changed),
        "\n\n".join(filter(None, tests)),
    )
    is_graded = folder.requirements or marker.review
    details = {
        "Requirements" if folder.requirements else "Acceptance": (
            _requirements(workflow) if is_graded else ()
        ),
        "Children": (f"- {code(each.id)} {inline(each.title)}" for each in folder.children),
        "Review findings": map(_finding, marker.review.findings if marker.review else []),
        "Long files": _long_files(checkout, workflow, fork, changed),
    }
    written = (_section(heading, lines) for heading, lines in details.items())
    closes = f"Closes #{marker.issue}" if marker.issue else ""
    # A host that makes the squash message from this text then keeps the trailers.
    accepted = marker.accepted.findings if marker.accepted else []
    trailer = f"```text\n{trailers.of_merge(marker.branch, accepted)}\n```"
    return "\n\n".join(filter(None, [*opening, closes, *written, trailer]))


def _problem(checkout: Checkout, workflow: Workflow) -> str:
    """What was wrong or missing. The spec says it best, since it follows a change of mind."""
    marker = workflow.marker
    stated = sections.introduction(_artifact(checkout, workflow, "spec"))
    return paragraphs(stated or _asked(marker) or marker.title, MAX_OPENING)


def _artifact(checkout: Checkout, workflow: Workflow, stage: Stage) -> str:
    path = phases.artifact_path(workflow.marker, workflow.folder, stage)
    return (checkout.git.file(workflow.tip or "HEAD", path) or b"").decode("utf-8-sig", "replace")


def _asked(marker: Marker) -> str:
    """The request without its issue's text, which the pull request links to."""
    return (marker.request or "").partition(f"## Issue #{marker.issue}\n")[0].strip()


def _change(checkout: Checkout, workflow: Workflow, changed: list[str]) -> str:
    """What was done: the plan's approach and the tasks, or else what the commits say."""
    marker = workflow.marker
    if workflow.folder.tasks and marker.kind == WorkflowKind.FEATURE:
        approach = sections.approach(_artifact(checkout, workflow, "plan"))
        said = [paragraphs(approach, MAX_OPENING), _section("Tasks", _tasks(checkout, workflow))]
    else:
        commits = (each for each in reversed(changes.history(checkout, workflow)) if each.paths)
        messages = dict.fromkeys(_TRAILER.sub("", each.message).strip() for each in commits)
        news = (each for each in messages if _asked(marker) or each.lower() != marker.title.lower())
        said = [paragraphs("\n\n".join(news), MAX_OPENING)]
        said.append(_section("Tasks", _tasks(checkout, workflow)))
    if any(is_within(path, marker.spec_dir) for path in changed):
        said.append(f"Its documents are in {code(marker.spec_dir)}.")
    return "\n\n".join(filter(None, said))


def _section(heading: str, items: Iterable[str]) -> str:
    lines, room = list(items), MAX_SECTION
    shown: list[str] = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            shown.append(f"- …and {len(lines) - len(shown)} more")
            break
        shown.append(line)
    return "\n".join([f"## {heading}", "", *shown]) if shown else ""


def _proof(checkout: Checkout, workflow: Workflow) -> Iterator[str]:
    marker = workflow.marker
    if marker.kind not in WITH_CODE:
        return
    proof = evidence.current_proof(checkout, workflow)
    if not proof and marker.run and (proof := marker.proof):
        yield "This is the proof of the reviewed commits, which have since been rebased.\n"
    if not proof:
        yield "- The tests have not been replayed on this code."
        return
    found = evidence.findings_of(marker, proof)
    waiting = evidence.unaccepted(checkout, workflow, proof)
    if proof.methods:
        yield "Computed by running each tree's tests on the other's code.\n"
    yield from map(bullet, render(proof, MAX_TESTS, kind=marker.kind).splitlines())
    excused = evidence.superseded(workflow, proof)
    for each in (each for each in found if each not in waiting):
        by = "Superseded by the approved spec" if each in excused else "Accepted by the operator"
        yield f"- **{by}:** {code(each)}"


def _requirements(workflow: Workflow) -> Iterator[str]:
    """Each requirement above its acceptance items. An item is shown once, under its first."""
    review, requirements = workflow.marker.review, workflow.folder.requirements
    grades = {item.id: item for item in review.items} if review else {}
    if grades:
        yield "The grades and findings are what a reviewer said. They were not computed.\n"
    below: dict[str | None, list[Acceptance]] = defaultdict(list)
    for item in evidence.acceptance(workflow):
        below[next(iter(item.requirements), None)].append(item)
    for requirement in requirements:
        yield f"- {_graded(requirement.id, requirement.text, grades)}"
        for item in below.pop(requirement.id, []):
            if item.id != requirement.id:
                others = ", ".join(item.requirements[1:])
                also = f" (also {others})" if others else ""
                yield f"  - {_graded(item.id, item.text + also, grades)}"
    for items in below.values():
        yield from (f"- {_graded(item.id, item.text, grades)}" for item in items)


def _graded(id_: str, text: str, grades: dict[str, Grade]) -> str:
    line = f"**{inline(id_)}**: {inline(text)}"
    if grade := grades.get(id_):
        line += f" — **{'Met' if grade.met else 'Not met'}.** {inline(grade.evidence)}"
    return line


def _tasks(checkout: Checkout, workflow: Workflow) -> Iterator[str]:
    history = reversed(changes.history(checkout, workflow))
    commits = {task: commit.id for commit in history for task in task_commits.named(commit)}
    for task in workflow.folder.tasks:
        notes = [inline(", ".join(task.requirements))]
        if task.done and task.id in commits:
            notes.append(commits[task.id][:12])
        if task.done and task.id in workflow.marker.issues:
            notes.append(f"closes #{workflow.marker.issues[task.id]}")
        noted = f" ({'; '.join(filter(None, notes))})" if any(notes) else ""
        yield f"- [{'x' if task.done else ' '}] **{inline(task.id)}** {inline(task.title)}{noted}"


def _evidence(checkout: Checkout, workflow: Workflow, changed: list[str]) -> Iterator[str]:
    marker = workflow.marker
    if marker.kind not in WITH_CODE:
        return
    tree = evidence.code_tree(checkout, marker, workflow.tip)
    results = marker.checks.results if marker.checks and marker.checks.tree == tree else []
    for result in results:
        place = f" in {code(result.cwd)}" if result.cwd != "." else ""
        yield f"- {code(result.run)}{place} {inline(result.outcome)} in {result.seconds:.1f} s"
    if not results:
        yield "- No project check has run on this code."
    if not (marker.review or evidence.needs_review(marker, changed)):
        yield "- It changes prose and images alone, so it was not reviewed."
    yield from _approvals(marker)


def _approvals(marker: Marker) -> Iterator[str]:
    if marker.approvals:
        yield f"- Approved: {', '.join(marker.approvals)}."
    elif marker.quick and marker.kind == WorkflowKind.FEATURE:
        yield "- Started with `--quick`, so nobody has approved the spec."


def _finding(finding: ReviewFinding) -> str:
    place = f" in {code(finding.path)}" if finding.path else ""
    weight = "Blocking" if finding.blocking else "Note"
    return f"- {weight} on {inline(finding.kind)}{place}: {inline(finding.message)}"


def _long_files(
    checkout: Checkout, workflow: Workflow, fork: str, changed: list[str]
) -> Iterator[str]:
    """List the files that this change has taken past a limit."""
    marker = workflow.marker
    paths = [path for path in changed if changes.is_code(marker, path)]
    paths = [path for path in paths if not _LOCK_FILE.search(path)]
    lengths = patches.line_counts(checkout.git, workflow.tip or "HEAD", paths)
    before = patches.line_counts(checkout.git, fork, [p for p in lengths if lengths[p] > LONG])
    for path, length in sorted(lengths.items(), key=lambda pair: -pair[1]):
        if any(before.get(path, 0) <= limit < length for limit in (LONG, VERY_LONG)):
            limit = f"**over {VERY_LONG}**" if length > VERY_LONG else f"over {LONG}"
            yield f"- {code(path)} has {length} lines, {limit}"
