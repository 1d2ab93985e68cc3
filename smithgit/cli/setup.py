"""`init` and `doctor`."""

from typing import Annotated

import typer

from smithgit.cli import ui
from smithgit.git.checkout import current
from smithgit.setup import claude, clone
from smithgit.setup.doctor import examine, hook_faults


def init(
    remove: Annotated[
        bool, typer.Option("--remove", help="Take out what init added. Records stay.")
    ] = False,
    as_json: ui.Json = False,
) -> None:
    """Wire the hooks into this clone, and draft the project's files. Run it again to repair."""
    checkout = current()
    changed = clone.remove(checkout) if remove else clone.initialise(checkout)
    data = {"initialised": checkout.initialised, "changed": changed}
    ui.result(as_json, data, "\n".join(changed))
    if remove:
        ui.note("smithgit's hooks are silent in this clone. Its records under refs/smith are kept.")
        return
    for finding in hook_faults(checkout):
        ui.note(f"warning: {finding.message}; {finding.fix}")
    if not claude.plugin_enabled(checkout):
        ui.note(f"For the /smith skills in Claude Code, run: {claude.plugin_installation()}")
    ui.note('Initialised; nothing was committed. Next, run: git smith new "TITLE"')


def doctor(as_json: ui.Json = False) -> None:
    """Check that the hooks would really run, and say how to mend what is wrong."""
    findings = examine(current())
    healthy = all(finding.status != "fault" for finding in findings)
    rows = [
        (status, check, f"{message}; {fix}" if fix else message)
        for check, status, message, fix in findings
    ]
    data = {"ok": healthy, "findings": [finding._asdict() for finding in findings]}
    ui.result(as_json, data, ui.table(rows))
    if not healthy:
        raise typer.Exit(1)
