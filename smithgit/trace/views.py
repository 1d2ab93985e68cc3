"""Renders a trace as rows, as a Markdown table or as a Mermaid graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from smithgit.model.decoding import encode
from smithgit.proof import render
from smithgit.steps.finish import markup
from smithgit.support.wording import listed
from smithgit.trace.links import RequirementLink, TaskLink, Trace

SHORT = 8  # digits of a commit id
LABEL = 80  # characters in a node


class TraceRow(NamedTuple):
    requirement: str = ""
    task: str = ""
    commit: str = ""
    evidence: str = ""
    gaps: str = ""


HEADER = TraceRow("Requirement", "Task", "Commit", "Evidence", "Gaps")


def headline(trace: Trace) -> str:
    return f"{trace.branch}: {trace.title} ({trace.kind}, {trace.state})"


def computed(trace: Trace) -> list[str]:
    """What git and the tests showed. A line that is indented belongs to the one above."""
    lines = render(trace.proof, kind=trace.kind).splitlines() if trace.proof else []
    if trace.proof_is_stale:
        lines.insert(0, "Stale: the code has changed since this proof")
    lines[:0] = [f"{id_} since the merge: {change}" for id_, change in trace.since.items()]
    lines += [f"Accepted by the operator: {each}" for each in trace.accepted]
    for task in trace.tasks:
        lists = {
            "turned these tests green": task.fails_before,
            "changed without naming": task.unnamed,
            "named without changing": task.unchanged,
        }
        lines += [f"{task.id} {what}: {listed(names)}" for what, names in lists.items() if names]
        if task.verify_passed_before:
            lines.append(f"{task.id} has a Verify command that passed before its work")
    return lines


def said(trace: Trace) -> str:
    is_graded = any(link.id == "review" and link.details for link in trace.evidence)
    return (
        '"Met" and "not met" are what a reviewer said. They were not computed.' if is_graded else ""
    )


def rows(trace: Trace) -> Iterator[TraceRow]:
    """Yield a row for each requirement with its tasks below it, then rows for the rest."""
    tasks = {task.id: task for task in trace.tasks}
    for each in trace.requirements:
        name = f"{each.id} {each.text}"
        yield TraceRow(name, evidence="; ".join(_graded(each)), gaps=", ".join(each.gaps))
        yield from (
            _task_row(tasks[id_]) if id_ in tasks else TraceRow(task=id_) for id_ in each.tasks
        )
    listed = {id_ for each in trace.requirements for id_ in each.tasks}
    for task in trace.tasks:
        if task.id not in listed:
            yield _task_row(task)._replace(requirement="-")
    for commit in trace.commits:
        yield TraceRow(
            "-", "-", f"{commit.id[:SHORT]} {commit.subject}", gaps=", ".join(commit.gaps)
        )
    for record in trace.evidence:
        yield TraceRow(
            f"({record.id})", evidence="; ".join(record.details), gaps=", ".join(record.gaps)
        )


def markdown(trace: Trace) -> str:
    def line(cells: tuple[str, ...]) -> str:
        return f"| {' | '.join(cells)} |"

    body = (
        line((*map(_cell, row[:-1]), f"**{_cell(row.gaps)}**" if row.gaps else ""))
        for row in rows(trace)
    )
    heading = f"**{markup.inline(headline(trace))}**"
    facts = "\n".join(map(markup.bullet, computed(trace)))
    table = "\n".join([line(HEADER), line(("---",) * len(HEADER)), *body])
    return "\n\n".join(filter(None, [heading, facts, said(trace), table]))


def mermaid(trace: Trace) -> str:
    """Render a Mermaid graph. Nodes are numbered, so no id or title can be taken for syntax."""
    nodes: dict[tuple[str, str], str] = {}
    lines = ["flowchart LR"]

    def node(kind: str, name: str, label: str = "", gaps: list[str] | None = None) -> str:
        if (kind, name) not in nodes:
            nodes[kind, name] = f"n{len(nodes)}"
            text = "<br/>".join(
                map(_label, [label or name, *(f"gap: {each}" for each in gaps or [])])
            )
            lines.append(f'  {nodes[kind, name]}["{text}"]{":::gap" if gaps else ""}')
        return nodes[kind, name]

    def edge(source: str, target: str) -> None:
        lines.append(f"  {source} --> {target}")

    if trace.proof:
        faults = [f"withdraws {each.test}" for each in trace.proof.withdrawn[:3]]
        node(
            "proof",
            "",
            f"(proof) {trace.proof.verdict}",
            ["stale"] if trace.proof_is_stale else faults,
        )
    for task in trace.tasks:
        source = node("task", task.id, _task_name(task), task.gaps)
        for commit in task.commits:
            edge(source, node("commit", commit[:SHORT]))
        for text in task.verified:
            edge(node("commit", task.commits[-1][:SHORT]), node(f"evidence of {task.id}", text))
    for each in trace.requirements:
        source = node("requirement", each.id, f"{each.id} {each.text}", each.gaps)
        for kind, names in (("task", each.tasks), ("grade", _graded(each))):
            for name in names:
                edge(source, node(kind, name))
    for loose in trace.commits:
        node("commit", loose.id, f"{loose.id[:SHORT]} {loose.subject}", loose.gaps)
    for record in trace.evidence:
        node(
            "evidence",
            record.id,
            " ".join([f"({record.id})", "; ".join(record.details)]),
            record.gaps,
        )
    return "\n".join([*lines, "  classDef gap stroke:#d00,stroke-width:2px,stroke-dasharray:4"])


def data(trace: Trace) -> dict[str, Any]:
    gaps = [{"subject": subject, "gap": gap} for subject, gap in trace.gaps]
    return {**encode(trace), "gaps": gaps}


def _task_name(task: TaskLink) -> str:
    return f"[{'x' if task.done else ' '}] {task.id} {task.title}"


def _task_row(task: TaskLink) -> TraceRow:
    commits = ", ".join(commit[:SHORT] for commit in task.commits)
    return TraceRow("", _task_name(task), commits, "; ".join(task.verified), ", ".join(task.gaps))


def _graded(requirement: RequirementLink) -> list[str]:
    return [
        f"{grade.id} {'met' if grade.met else 'not met'}: {grade.evidence}"
        for grade in requirement.grades
    ]


def _cell(text: str) -> str:
    """Escape text for a table cell. Bars need a backslash even inside code spans."""
    return markup.inline(text).replace("|", r"\|")


def _label(text: str) -> str:
    """Escape text for a Mermaid label, with numeric entities such as `#35;`."""
    line = " ".join(text.split())
    line = line if len(line) <= LABEL else f"{line[:LABEL]}…"
    return "".join(char if char.isalnum() or char in " ,.-/" else f"#{ord(char)};" for char in line)
