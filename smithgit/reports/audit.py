"""Audits a system or the whole project for what needs no judgement."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from smithgit import config
from smithgit.errors import SmithError
from smithgit.gate import history
from smithgit.git import diffs
from smithgit.git.checkout import Checkout
from smithgit.git.ids import EMPTY_TREE
from smithgit.index import manifest, roles, systems, view
from smithgit.reports.findings import SEVERITIES, Finding, key
from smithgit.steps.trace import links
from smithgit.wording import listed
from smithgit.workflow import SPECS, credit, markers, spans, survey
from smithgit.workflow.markers import Marker

NO_WORKFLOW, DRIFT, EVIDENCE, SIZE = (
    "Code with no workflow",
    "Spec drift",
    "Stale evidence",
    "Oversized files",
)
DRIFT_COMMITS = 3  # to a system's files, since its spec last changed
RECENT_MERGES = 20
PROOF_GAPS = {
    "stale": "of other code than the branch has",
    "failed": "not a pass",
    "no record": "missing",
}
DRIFT_GAPS = ("no task", "ticked with no commit", "done against an older text")


class Scope(NamedTuple):
    system: str | None  # None is the whole project
    system_of: dict[str, str]  # for each file in scope
    long: dict[str, int]

    def touches(self, paths: Iterable[str]) -> bool:
        return not self.system or any(path in self.system_of for path in paths)


class Audit(NamedTuple):
    scope: Scope
    topics: list[str]  # those that were looked at
    findings: list[Finding]
    notes: list[str]

    def plus(self, topic: str, found: Iterable[Finding]) -> Audit:
        unique = {finding.key: finding for finding in found}.values()
        ordered = sorted(unique, key=lambda finding: SEVERITIES.index(finding.severity))
        return self._replace(topics=[*self.topics, topic], findings=self.findings + ordered)

    def noting(self, note: str) -> Audit:
        return self._replace(notes=[*self.notes, note])


def run(checkout: Checkout, system: str | None, since: str | None) -> Audit:
    scope = _scope(checkout, system)
    audit = Audit(scope, [], [], [])
    if base := since or _adoption(checkout):
        audit = audit.plus(NO_WORKFLOW, _unaccounted(checkout, scope, base))
    else:
        audit = audit.noting(f"Commits were not judged: commit {config.PATH}, or pass --since.")
    traced = list(_traces(checkout, scope))
    drift = [*_system_drift(checkout, scope), *(f for t in traced for f in _drift(checkout, *t))]
    evidence = [finding for each in traced for finding in _evidence(*each)]
    return audit.plus(DRIFT, drift).plus(EVIDENCE, evidence).plus(SIZE, _oversized(scope))


def _scope(checkout: Checkout, system: str | None) -> Scope:
    system_of, long = view.consult(checkout, lambda i: (systems.assign(i), manifest.long_files(i)))
    if system is None:
        return Scope(None, system_of, long)
    system = system.rstrip("/")
    names = {*system_of.values(), *(spec.system for spec in systems.specs(checkout))}
    if system not in names:
        raise SmithError(f"there is no system {system!r}", "list them with: git smith index show")
    own = {path: name for path, name in system_of.items() if name == system}
    return Scope(system, own, {path: lines for path, lines in long.items() if path in own})


def _adoption(checkout: Checkout) -> str | None:
    """The commit that last set smithgit up. What came before it owes no workflow."""
    if not _held(checkout, "HEAD", config.PATH):
        return None
    plain = (
        "--format=%H",
        "--no-patch",
        "--root",
        "--no-follow",
        "--no-renames",
        "--no-show-signature",
    )
    return checkout.git.maybe("log", *plain, "-1", "--diff-filter=A", "HEAD", "--", config.PATH)


def _unaccounted(checkout: Checkout, scope: Scope, base: str) -> Iterator[Finding]:
    for each in history.verify(checkout, f"{base}..HEAD").violations:
        code = [path for path in each.paths if not path.startswith(SPECS)]
        if code and scope.touches(code):
            summary = f"{listed(code)}: {each.reason}"
            identity = key(NO_WORKFLOW, each.commit)
            yield Finding(identity, NO_WORKFLOW, "medium", each.commit[:12], summary, each.subject)


def _system_drift(checkout: Checkout, scope: Scope) -> Iterator[Finding]:
    specs = [spec for spec in systems.specs(checkout) if scope.system in (None, spec.system)]
    tracked = checkout.git.fields("ls-files", "-z") if specs else []
    for spec in specs:
        for prefix in spec.paths:
            if not any(map(systems.pattern(prefix).match, tracked)):
                summary = f"it claims {prefix}, where there is no file"
                yield Finding(key(DRIFT, spec.path, prefix), DRIFT, "medium", spec.path, summary)
        last = checkout.git.maybe("--literal-pathspecs", "rev-list", "-1", "HEAD", "--", spec.path)
        if not (last and spec.paths):
            continue
        since = ("rev-list", "--count", "--no-merges", f"{last}..HEAD", "--")
        behind = int(checkout.git(*since, *(f":(top){prefix}*" for prefix in spec.paths)))
        if behind >= DRIFT_COMMITS:
            summary = f"its code has had {behind} commits since it last changed"
            yield Finding(key(DRIFT, spec.path, last), DRIFT, "medium", spec.path, summary)


def _traces(checkout: Checkout, scope: Scope) -> Iterator[tuple[Marker, links.Trace]]:
    """Of the open workflows and the latest merged ones."""
    branches, workflows, _ = survey.everything(checkout)
    merged = [each for each in markers.scan_archive(checkout)[0] if each.outcome == "merged"]
    merged.sort(key=lambda marker: marker.closed or "")
    known = [(marker, "merged", marker.tip) for marker in merged[-RECENT_MERGES:]] + [
        (each.marker._replace(tip=each.fate.tip), each.fate.state, each.tip or each.fate.tip)
        for each in workflows
        if each.fate.state != "gone"
    ]
    graph = spans.History(branches, [marker for marker, _, _ in known])
    for marker, state, tip in known:
        latest = marker._replace(tip=tip)
        if not scope.system or scope.touches(_changed(checkout, latest)):
            yield latest, links.of(checkout, graph, marker, state)


def _changed(checkout: Checkout, marker: Marker) -> list[str]:
    if not marker.tip:
        return []
    return diffs.between(checkout.git, marker.base or EMPTY_TREE, marker.tip)


def _drift(checkout: Checkout, marker: Marker, traced: links.Trace) -> Iterator[Finding]:
    # Before it has tasks, a workflow's requirements have none either.
    gaps = [(id_, gap) for id_, gap in traced.gaps if gap in DRIFT_GAPS and traced.tasks]
    for gap in dict.fromkeys(gap for _, gap in gaps):
        summary = f"{gap}: {listed([id_[:12] for id_, each in gaps if each == gap])}"
        yield Finding(key(DRIFT, marker.id, gap), DRIFT, "low", marker.branch, summary)
    if traced.state == "merged":
        tasks = credit.folder_at(checkout, "HEAD", marker.spec_dir).tasks
        named = {path for task in tasks if task.done for path in task.files}
        gone = [path for path in sorted(named) if not os.path.lexists(f"{checkout.root}/{path}")]
        # Only what the workflow left behind: a task may well have been to delete a file.
        if gone := [path for path in gone if _held(checkout, marker.tip, path)]:
            summary = f"its tasks name files that are gone: {listed(gone)}"
            yield Finding(key(DRIFT, marker.id, "gone"), DRIFT, "low", marker.spec_dir, summary)


def _held(checkout: Checkout, commit: str | None, path: str) -> bool:
    return bool(commit) and checkout.git.maybe("cat-file", "-e", f"{commit}:{path}") is not None


def _evidence(marker: Marker, traced: links.Trace) -> Iterator[Finding]:
    """Work in progress has every right to lack evidence, but not to show what is out of date."""
    is_merged = traced.state == "merged"
    for proof in traced.evidence:
        if gaps := [PROOF_GAPS[gap] for gap in proof.gaps if is_merged or gap == "stale"]:
            summary = f"the record of its {proof.id} is {' and '.join(gaps)}"
            yield Finding(
                key(EVIDENCE, marker.id, proof.id),
                EVIDENCE,
                "high" if is_merged else "low",
                marker.branch,
                f"it was merged, and {summary}" if is_merged else summary,
            )


def _oversized(scope: Scope) -> Iterator[Finding]:
    for path, lines in scope.long.items():
        is_far_over = lines > roles.VERY_LONG
        summary = f"{lines:,} lines, over {roles.VERY_LONG if is_far_over else roles.LONG}"
        yield Finding(key(SIZE, path), SIZE, "medium" if is_far_over else "low", path, summary)
