"""The command that applies the gate, or the proof, in CI."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from smithgit import config
from smithgit.cli import ui
from smithgit.gate import commit_range
from smithgit.git.checkout import current
from smithgit.model.decoding import encode
from smithgit.model.marker import WorkflowKind
from smithgit.requirements import removals
from smithgit.support.wording import listed
from smithgit.workflow import convention, trailers


def verify(
    span: Annotated[
        str | None,
        Argument(
            metavar="[BASE..HEAD]", help="The commits to check. Default: those not on the trunk."
        ),
    ] = None,
    report: Annotated[bool, Option("--report", help="List violations, but do not fail.")] = False,
    prove: Annotated[
        bool, Option("--prove", help="Instead, replay the tests to prove the change.")
    ] = False,
    as_json: ui.Json = False,
) -> None:
    """Check that every commit belongs to a workflow. It also checks that no requirement's test is
    removed. It reads only the commits, so it can run in CI. With --prove, it checks that a test
    fails without the change and that no test is withdrawn, on any branch and with no workflow."""
    ends = [os.environ.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]
    if prove:
        _prove(span or "..".join(ends), report, as_json)
        return
    audit = commit_range.verify(current(), span or "..".join(ends))
    lines = [
        f"{each.commit[:12]} {each.subject}\n  {listed(each.paths)}: {each.reason}"
        for each in [*audit.suggestions, *audit.violations]
    ]
    removed = removals.in_range(
        current(), *commit_range.ends(current(), span or "..".join(ends))[:2]
    )
    lines += [f'{r.test} is removed\n  It holds {r.requirement} "{r.text}"' for r in removed]
    count = len(audit.violations) + len(removed)
    lines.append(f"Commits checked: {audit.commits}. Violations: {count}.")
    data = {"commits": audit.commits, "violations": [each._asdict() for each in audit.violations]}
    data["suggestions"] = [each._asdict() for each in audit.suggestions]
    ui.result(as_json, data | {"removed_tests": encode(removed)}, "\n".join(lines))
    if not count or report or audit.report_only:
        return
    if removed:
        found = list(dict.fromkeys(each.finding for each in removed))
        accept = _empty_commit("Accept the findings", trailers.ACCEPTED, found)
        ui.note("Restore each test, or supersede its requirement in a spec. If this is meant, run")
        ui.note(f"git smith finish --accept, or with no workflow: {accept}")
    if audit.violations:
        ui.note(
            'To account for them, run git smith new "TITLE" --here --kind bugfix on the branch, '
            "then: git rebase BASE --exec 'git commit --amend --no-edit'"
        )
    raise Exit(1)


def _empty_commit(subject: str, key: str, values: list[str]) -> str:
    """The command that adds these trailers to a branch."""
    style = convention.of(current())
    stamps = "\n".join(trailers.folded(key, each, style.line_width) for each in values)
    message = ("-m", style.subject(subject, "chore"), "-m", stamps)
    return shlex.join(["git", "commit", "--allow-empty", *message])


def _prove(span: str, report: bool, as_json: bool) -> None:
    from smithgit.proof import findings, render
    from smithgit.setup import checks
    from smithgit.steps import proving, range_proof

    checkout = current()

    def propose(root: Path) -> list[str]:
        commands = checks.propose(root).checks
        if root == Path(checkout.root):
            using = f"the checks that init would propose: {', '.join(commands) or 'none'}"
            ui.note(f"No {config.PATH} names any checks, so this uses {using}")
        return commands

    found = range_proof.prove_range(checkout, span, propose, proving.in_terminal(checkout))
    lines = [render(found.proof, limit=50, kind=WorkflowKind.CHORE if found.chore else None)]
    lines += [f"Accepted: {each}" for each in found.accepted]
    for command in (result.check.run for result in found.proof.checks if result.status):
        too = "" if command in found.newly_failing else ", as it does on the base"
        lines.append(f"The check `{command}` fails{too}")
    passed = not (found.findings or found.newly_failing)
    ui.result(as_json, encode(found) | {"passed": passed}, "\n".join(lines))
    if passed or report or found.report_only:
        return
    if found.findings:
        accept = _empty_commit("Accept the findings", trailers.ACCEPTED, found.findings)
        ui.note("Mend the code or its tests. If this is meant, run git smith finish --accept, or")
        ui.note(f"with no workflow: {accept}")
        if found.findings == [findings.UNPROVEN]:
            chore = _empty_commit("Mark as a chore", trailers.KIND, ["chore"])
            ui.note(f"If no behaviour changes: {chore}")
    raise Exit(1)
