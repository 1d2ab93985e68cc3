"""Runs a coding agent unattended for one job. It is thread-safe."""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

from smithgit import clients
from smithgit.agents import client, command, shell_server
from smithgit.agents.job import AgentReply, Job
from smithgit.clients.headless import Outcome
from smithgit.config import PATH
from smithgit.processes import StrPath
from smithgit.support import temporary
from smithgit.support.errors import Refusal

__all__ = ["AgentReply", "Job", "Outcome", "Setting", "ask", "require", "starting_elsewhere"]

Setting = str | list[str]  # config["agent"]: a client's name, or the words of a command


def require(setting: Setting, cwd: StrPath = ".") -> None:
    """Refuse unless the agent is installed. A command's relative path starts at ``cwd``."""
    program = setting if isinstance(setting, str) else setting[0]
    if not shutil.which(os.path.join(cwd, program) if os.sep in program else program):
        found = " or ".join(filter(shutil.which, clients.runnable()))
        raise Refusal(
            f"the agent {program!r} is not installed, or cannot be run",
            f"put it on PATH, or change `agent` in {PATH}" + (f" to {found}" if found else ""),
        )


def starting_elsewhere(setting: Setting, root: str) -> Setting:
    """Makes the relative path of a command's program absolute, for a job outside ``root``."""
    if isinstance(setting, list) and os.sep in setting[0]:
        return [os.path.join(root, setting[0]), *setting[1:]]
    return setting


def ask(setting: Setting, job: Job) -> AgentReply:
    """Runs the job. Agent failures are returned as replies; only local errors raise."""
    try:
        require(setting, job.cwd)
    except Refusal as refusal:
        return AgentReply("missing", message=str(refusal))
    if job.budget is not None and job.budget <= 0:
        return AgentReply("over_budget", message="no budget is left")
    with ExitStack() as stack:

        def folder(parent: str | None) -> Path:
            return Path(stack.enter_context(temporary.folder("smith-agent-", parent)))

        # It holds the shell's token, and a client's settings, which may include its key.
        private = folder(job.shell.hidden_folder if job.shell else None)
        address = (
            stack.enter_context(shell_server.serving(job.shell, private)) if job.shell else None
        )
        if isinstance(setting, list):
            return command.ask(setting, job, folder(None), address)
        return client.ask(setting, job, private, address)
