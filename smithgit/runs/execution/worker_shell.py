"""Runs the commands of one agent call: judged by the guard, in the sandbox, limited and logged."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import smithgit
from smithgit import processes, sandbox
from smithgit.agents.shell_server import NOT_RUN
from smithgit.git import index
from smithgit.guard import external
from smithgit.memory import log
from smithgit.model.verdict import Verdict, ask
from smithgit.runs.dependencies.update import concerns
from smithgit.runs.limits import AttemptFailed, Failure, Question
from smithgit.runs.project import Project
from smithgit.runs.workspace import Stamps, Workspace
from smithgit.sandbox.secret_files import SecretFiles
from smithgit.secrets.redact import redact
from smithgit.steps.step_prompts import shell_line
from smithgit.support.files import folders_of

MAX_COMMAND_BYTES = 100_000  # when quoted; Linux takes 128 KiB in one argument
MAX_PROCESSES = 500
GUARD_SECONDS = 60
STOPPED = 124  # as from `timeout`


class WorkerShell:
    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        session: str,
        log_file: Path,
        references: Sequence[Path],
    ) -> None:
        self._project = project
        self._settings = project.settings
        self._workspace = workspace
        self._session = session
        self._log = log_file
        self._references = references
        self._checks = list(map(shell_line, self._settings["checks"]))
        self._ignored: set[str] = set()  # the files, and nested repositories, that commands made
        self._has_run = False
        self.install: Callable[[Iterable[str]], object] | None = None  # takes the edited paths
        self._not_installed: Stamps | None = None  # the manifests that last failed to install
        self.seconds: float = self._settings["limits.command.time"]
        self.hidden_folder = workspace.checkout.git_dir

    @property
    def briefing(self) -> str:
        rules = (
            "Each command starts in the workspace, in a sandbox with no network, and may take "
            f"{self.seconds:g} s. Git can only read, so use mv and rm. Secret files such as .env "
            "read as empty. To change a dependency, edit its manifest alone: it is locked and "
            "installed before your next command, and when you finish. For its newest version, ask "
            "for an open range, above any locked one, and read the lock file."
        )
        checks = "".join(f"\n    {check}" for check in self._checks)
        return f"{rules} The project's checks are:\n{checks}" if checks else rules

    def run(self, command: str, is_cancelled: Callable[[], bool]) -> tuple[int, str]:
        """Return the exit status, and the end of the output without secrets."""
        processes.write_log(self._log, f"$ {command[:MAX_COMMAND_BYTES]}")
        if verdict := self.objection(command):
            ruling = {"decision": "deny", "rule": verdict.rule, "text": verdict.reason}
            self._record("denial", tool="run", target=command[:MAX_COMMAND_BYTES], **ruling)
            processes.write_log(self._log, f"Refused: {verdict.reason}")
            return NOT_RUN, redact(f"Refused: {verdict.reason}\n")
        self._has_run = True
        notice = self._install()
        before = index.ignored(self._workspace.git)
        status, output = self._execute(command, is_cancelled)
        self._workspace.repair_git_file()
        self._ignored |= set(index.ignored(self._workspace.git)).difference(before)
        self._record("command", text=command, status="failed" if status else "ok")
        return status, notice + output

    def _install(self) -> str:
        """Install edited manifests. A failure is only a notice, so that a command can mend it."""
        edits = self._workspace.edits() if self.install else {}
        manifests = self._workspace.stamps(filter(concerns, edits))
        try:
            if self.install and manifests != self._not_installed:
                self.install(edits)
        except (AttemptFailed, Failure) as error:
            self._not_installed = manifests
            cause = error.feedback if isinstance(error, AttemptFailed) else str(error)
            if isinstance(error, Question):
                cause = "the operator will be asked about their new source once you have finished."
            return f"[The dependencies are not installed: {cause}]\n"
        return ""

    def created_ignored(self, path: str) -> bool:
        """Whether this is ignored output of a command, such as a build."""
        return not self._ignored.isdisjoint([path, *(f"{each}/" for each in folders_of(path))])

    def discard_caches(self) -> None:
        """Delete the caches that commands made, where git does not ignore them."""
        if self._has_run:
            new = (path for path, how in self._workspace.edits().items() if how == "?")
            self._workspace.delete(filter(self._workspace.is_cache, new))

    def objection(self, command: str) -> Verdict | None:
        """Nobody can be asked, so the guard's questions refuse too."""
        programs = json.dumps(self._settings["programs"])
        words = [sys.executable, "-P", "-m", "smithgit.guard.sandboxed", command, programs]
        line = shlex.join(words)
        if not command.strip() or "\0" in command or line.encode(errors="replace").decode() != line:
            return ask("too-complex", "A command must be text, and not empty.")
        if len(line.encode()) > MAX_COMMAND_BYTES:
            return ask("too-complex", "This command is too long. Write it to a file, and run that.")
        ours = [os.path.dirname(smithgit.__file__), sys.prefix, sys.base_prefix]
        ended = self._sandboxed(line, GUARD_SECONDS, readable=ours)
        if ended.status or ended.timed_out:
            return ask("too-complex", f"The guard could not judge this command: {ended.last_line}")
        if objection := json.loads(ended.tail.splitlines()[-1]):
            return ask(*objection)
        return external.judge_words(command, self._settings)

    def _execute(self, command: str, is_cancelled: Callable[[], bool]) -> tuple[int, str]:
        from smithgit.processes import usage  # psutil is slow to import

        megabytes = self._settings["limits.command.megabytes"]
        cause = f"it took over {self.seconds:g} s"

        def must_stop(pid: int) -> bool:
            nonlocal cause
            count, resident = usage.of_tree(pid)
            if count > MAX_PROCESSES:
                cause = f"it ran over {MAX_PROCESSES} processes at once"
            elif resident > megabytes << 20:
                cause = f"it used over {megabytes} MB of memory"
            elif is_cancelled():
                cause = "the agent has ended"
            else:
                return False
            return True

        # Models write for bash, and /bin/sh may be dash.
        line = f"exec bash -c {shlex.quote(command)}" if shutil.which("bash") else command
        ended = self._sandboxed(line, self.seconds, self._references, self._log, must_stop)
        output = ended.tail
        if len(output.encode()) >= processes.TAIL_BYTES:  # the first word may be half a secret
            output = "[The start is left out.]\n" + "".join(output.split(None, 1)[1:])
        if not ended.timed_out:
            return ended.status, redact(output)
        processes.write_log(self._log, f"Stopped: {cause}.")
        return STOPPED, f"{redact(output)}\nStopped: {cause}.\n"

    def _sandboxed(
        self,
        line: str,
        timeout: float,
        readable: Sequence[processes.StrPath],
        log_file: Path | None = None,
        must_stop: Callable[[int], bool] | None = None,
    ) -> processes.ProcessResult:
        return sandbox.run(
            line,
            self._workspace.root,
            timeout=timeout,
            log=log_file,
            readable=readable,
            trusted="\n".join(self._checks),
            secrets=self._secrets.current(),
            must_stop=must_stop,
        )

    @cached_property
    def _secrets(self) -> SecretFiles:
        roots = [each.resolve() for each in (Path(self._workspace.root), *self._references)]
        return SecretFiles(roots, set(index.tracked(self._workspace.git)))

    def _record(self, kind: str, **fields: object) -> None:
        branch = self._workspace.branch
        log.record(self._project.checkout, self._session, kind, branch=branch, **fields)
