"""The command that prints the next step."""

from __future__ import annotations

import sys
from typing import Annotated, Literal

from typer import Option

from smithgit import config
from smithgit.cli import ui
from smithgit.git.checkout import Checkout, current
from smithgit.support.errors import SmithError
from smithgit.support.wording import listed
from smithgit.workflow.phases import NEXT

TasksSize = Annotated[
    Literal["fine", "coarse"] | None, Option(help="How much work one task should hold.")
]


def lead_on(checkout: Checkout, as_json: bool, state: str = "", to_agent: str = "") -> None:
    """Print the next step after a command, which saves an agent a call. A person gets one line."""
    from smithgit.steps import next_step

    if as_json or sys.stderr.isatty():
        ui.note(f"{state}Next, run: {NEXT}")
        return
    try:
        prompt = next_step.next_step(checkout, next_step.StepOptions(is_author=True)).prompt
    except SmithError as error:  # the command itself has succeeded
        ui.note(f"{state}The next step cannot be shown: {error}")
    else:
        ui.note(f"{state}{to_agent}The next step, which `{NEXT}` prints again:\n\n{prompt}")


def next_(
    step: Annotated[
        str | None,
        Option(metavar="NAME", help="Print this step instead, such as research or explore."),
    ] = None,
    task: Annotated[
        str | None,
        Option(metavar="ID", help="Work on this task instead of the first that is ready."),
    ] = None,
    resume: Annotated[
        str | None,
        Option(metavar="BRANCH", help="First go back to this workflow and its uncommitted files."),
    ] = None,
    tasks_size: TasksSize = None,
    loop: Annotated[
        bool, Option("--loop", help="Keep the agent working until no task is left.")
    ] = False,
    as_json: ui.Json = False,
) -> None:
    """Print the agent's instructions for the next step. The prompt includes the context that the
    step needs."""
    from smithgit.steps import loop as looping
    from smithgit.steps import next_step, set_aside, texts

    checkout = current()
    if resume is not None:
        set_aside.switch(checkout, resume)
    if news := set_aside.restore(checkout):
        ui.note(news)
    config.load(checkout)
    found = next_step.next_step(
        checkout, next_step.StepOptions(step, task, tasks_size, delegate=loop)
    )
    if loop and found.phase:
        looping.arm(checkout)
    data = {"phase": found.phase, "step": found.name, "prompt": found.prompt, "tasks": found.tasks}
    ui.result(as_json, data, found.prompt)
    if strays := texts.strays(checkout):
        ui.note(f"Not used: {listed(strays)}. The names that count are in {texts.SHIPPED}")
