"""Runs the project's checks, and records the result against the tree that they ran on."""

from __future__ import annotations

import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import IO, Any

from smithgit import config
from smithgit.git.checkout import Checkout
from smithgit.git.program import environment
from smithgit.memory import expiry, log
from smithgit.model.evidence import CheckResult, Checks
from smithgit.steps import changes, evidence, ignored
from smithgit.support.errors import SmithError
from smithgit.workflow import markers
from smithgit.workflow.survey import Workflow

Execute = Callable[[str, str], int]  # runs a shell command in a folder, and gives its exit status


def in_terminal(command: str, folder: str) -> int:
    """Runs a command with its output on our stderr, which keeps stdout for the result."""
    # A pipe may close early, as under `| head`, and that must not decide how the command ends.
    is_direct = sys.stderr.isatty() or sys.stderr.seekable()
    with _start(command, folder, sys.stderr if is_direct else subprocess.PIPE) as process:
        if process.stdout:
            _relay(process, process.stdout.fileno())
    return process.returncode


def quietly(command: str, folder: str) -> int:
    """Like ``in_terminal``, but an agent pays for each line, so it sees only those of a failure."""
    if sys.stderr.isatty():
        return in_terminal(command, folder)
    with tempfile.TemporaryFile() as output, _start(command, folder, output) as process:
        try:
            return process.wait()
        finally:
            if process.returncode != 0:  # also when interrupted, to show where it hung
                output.seek(0)
                shutil.copyfileobj(output, sys.stderr.buffer)
                sys.stderr.flush()


def _start(command: str, folder: str, output: IO[Any] | int) -> subprocess.Popen[bytes]:
    print(f"$ {command}", file=sys.stderr, flush=True)
    return subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env=environment(),
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.STDOUT,
    )


def _relay(process: subprocess.Popen[bytes], pipe: int) -> None:
    """Copy output until the process ends. A server that it started may keep the pipe open."""
    has_ended = False
    while not has_ended:
        has_ended = process.poll() is not None
        if select.select([pipe], [], [], 0 if has_ended else 0.1)[0]:
            if not (chunk := os.read(pipe, 1 << 20)):
                return
            sys.stderr.buffer.write(chunk)
            sys.stderr.flush()


def run(checkout: Checkout, checks: list[dict[str, Any]], execute: Execute) -> list[CheckResult]:
    results = []
    for check in checks:
        folder = os.path.join(checkout.root, check["cwd"])
        if not os.path.isdir(folder):
            raise SmithError(f"a check's cwd {check['cwd']} is no folder", f"fix {config.PATH}")
        started = time.monotonic()
        status = execute(check["run"], folder)
        seconds = round(time.monotonic() - started, 2)
        results.append(CheckResult(check["run"], check["cwd"], status, seconds))
    return results


def on_disk(
    checkout: Checkout, workflow: Workflow, uncommitted: dict[str, str]
) -> tuple[list[str], dict[str, str], list[str]]:
    """Return the changed paths, the uncommitted ones and the ignored files that are in use."""
    changed = [*changes.committed(checkout, workflow), *uncommitted]
    used = ignored.in_use(checkout, workflow, changed)
    source = ignored.source_among(used)
    return [*changed, *source], uncommitted | dict.fromkeys(source, "!!"), used


def run_and_record(
    checkout: Checkout,
    workflow: Workflow,
    checks: list[dict[str, Any]],
    execute: Execute,
    task: str | None = None,
    uncommitted: dict[str, str] | None = None,
) -> list[CheckResult]:
    """Run those of the checks that apply to what the workflow has changed.

    A caller that has just listed the ``uncommitted`` code spares git a look at every file.
    """
    marker = workflow.marker
    if uncommitted is None:
        uncommitted = changes.uncommitted(checkout, marker)
    changed, uncommitted, used = on_disk(checkout, workflow, uncommitted)
    due = evidence.applicable(checks, changed)
    if not due:
        return []
    # Hash the tree first, so that any change during the checks makes their result stale.
    tree = evidence.working_tree(checkout, marker, uncommitted)
    before = ignored.data_among(checkout, used)
    results = run(checkout, due, execute)
    note(checkout, results, task=task, commit=workflow.tip)
    record = Checks(tree, results)
    # What the checks have written is their output. The rest they may have read.
    if inputs := before.items() & ignored.data_among(checkout, used).items():
        record = record._replace(ignored=sorted(path for path, _ in inputs))
    markers.update(
        checkout, marker.branch, "Record checks", lambda old: old._replace(checks=record)
    )
    return results


def note(
    checkout: Checkout, results: list[CheckResult], session: str | None = None, **about: object
) -> None:
    """Put results into the session log, where reports and reflection find them."""
    for each in results:
        status = each.status if each.is_failure else 0  # a red base is no trouble of this work's
        outcome = {"run": each.run, "status": status, "seconds": each.seconds}
        outcome["already_failing"] = ", ".join(each.already_failing)
        log.record(checkout, session, "check", **outcome, **about)
    expiry.sweep_if_due(checkout)
