"""A tree of the proof's own, outside the checkout, and the running of a check in it."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from smithgit import processes, sandbox
from smithgit.git import scratch
from smithgit.git.checkout import Checkout
from smithgit.git.program import environment
from smithgit.git.scratch import Files
from smithgit.model.proof import Check, CheckRun, Method
from smithgit.proof import instrument, run
from smithgit.proof.change import Change, Selection
from smithgit.proof.dependencies import Dependencies
from smithgit.proof.options import Options
from smithgit.proof.run import Outcome, Report
from smithgit.secrets.redact import redact
from smithgit.support import temporary

MAX_OUTPUT = 4_000  # characters from the end of a failing check
REMOVE = 'rm -rf "$1" || { chmod -R u+rwX "$1"; rm -rf "$1"; }'
# Our end of its input closes however we die. The pause lets the checks be killed first.
JANITOR = f"read -r ended || sleep 1; {REMOVE}"


@contextmanager
def temporary_folder(checkout: Checkout) -> Iterator[Path]:
    """Gone afterwards, even after `kill -9`. Its path is fixed, since build caches go by path."""
    name = hashlib.sha256(os.fsencode(checkout.git_dir)).hexdigest()[:12]
    folder = temporary.parent() / f"proof-{name}"
    lock = _locked(folder)
    try:
        janitor = subprocess.Popen(
            ["/bin/sh", "-c", JANITOR, "sh", folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock],
            start_new_session=True,
        )
    finally:
        os.close(lock)
    try:
        for leftover in folder.iterdir():  # of a machine that lost power
            _remove(leftover)
        yield folder
    finally:
        janitor.communicate(b"\n")


def _locked(folder: Path) -> int:
    """Wait for any other proof in this worktree, which removes the folder as it ends."""
    while True:
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        with suppress(FileNotFoundError):
            lock = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            fcntl.flock(lock, fcntl.LOCK_EX)
            if folder.exists() and os.path.samestat(os.fstat(lock), folder.stat()):
                return lock
            os.close(lock)


class ProofTree:
    def __init__(
        self, checkout: Checkout, folder: Path, change: Change, head: str, options: Options
    ) -> None:
        self._checkout, self._options = checkout, options
        self._writable = folder / "work"  # all that a check in the sandbox can change
        self._tree = self._writable / "tree" / (Path(checkout.root).name.lstrip(".") or "root")
        # Some tests expect `.git` to be a folder, but a check in the sandbox must not write it.
        self._git_dir = folder / "git" if options.sandboxed else self._tree / ".git"
        self._runners = self._writable / "runners"
        kept = Path(checkout.git_dir, "smith/cache/proof-build")
        can_keep = not options.sandboxed and os.access(checkout.git_dir, os.W_OK)
        self._build = kept if can_keep else self._writable / "build"
        self._repository = scratch.Scratch(checkout, self._git_dir, self._tree, head)
        # The sandbox keeps this read-only. A repository here would be one that git obeys.
        (self._writable / ".git").mkdir()
        self._dependencies = Dependencies(
            checkout,
            self._tree,
            self._writable,
            copy=options.copy,
            changed=change.paths,
            confined=options.sandboxed,
        )
        self._stores = [*scratch.object_stores(checkout), Path(checkout.common_dir, "lfs/objects")]
        self._copies = self._dependencies.copied_packages(_changed_packages(checkout, change))
        self._node_test = _uses_node_test(checkout, change)
        self._plan = {
            "tree": str(self._tree),
            "checkouts": sorted((each.root for each in checkout.worktrees()), reverse=True),
            "modules": list(_changed_modules(change)),
            "bytecode": str(self._build / "bytecode"),
        }

    def check_out(self, files: Files) -> None:
        if self._tree.parent.is_symlink():
            self._tree.parent.unlink()
        self._tree.parent.mkdir(exist_ok=True)
        self._repository.check_out(files, keep=self._dependencies.in_tree)
        self._dependencies.lend(self._runners)
        # Python trusts bytecode by its source's size and time, so the time follows the content.
        python = ((path, file.id) for path, file in files.items() if path.endswith(".py"))
        self._repository.set_times({path: 10**9 + int(id_[:7], 16) for path, id_ in python})

    def run(
        self, check: Check, selected: Selection, *, replay: bool, limit: float | None
    ) -> Report:
        """Runs one check. Unless it is a ``replay``, it ends as it would for the user."""
        variables = self._prepare(selected, replay)
        cwd = self._tree / check.cwd
        for stale in self._junit_files(check):
            stale.unlink()
        started = time.monotonic()
        if cwd.is_dir():
            ended = self._execute(check.run, cwd, variables, limit, shown=not replay)
        else:
            ended = processes.ProcessResult(processes.NOT_STARTED, f"no folder {check.cwd}", False)
        seconds = round(time.monotonic() - started, 2)
        status = ended.status or int(ended.timed_out)

        results = self._runners / "results.jsonl"
        events = run.events(results.read_bytes() if results.is_file() else b"")
        runners = tuple(sorted({event.runner for event in events if event.runner}))
        method = Method.PER_TEST
        outcomes = [(event.test, event.outcome) for event in events if event.test]
        if not runners:
            method = Method.JUNIT
            outcomes = [pair for file in self._junit_files(check) for pair in run.junit(file)]
        if not runners and not outcomes:
            method = Method.EXIT_STATUS
            outcomes = [(run.as_test(check), Outcome.FAILED if status else Outcome.PASSED)]
        output = redact(ended.tail)[-MAX_OUTPUT:] if status else ""
        foreign = {event.foreign for event in events if event.foreign} | {*map(str, self._copies)}
        for file in {test.file for test, _ in outcomes}:
            if file.startswith("../") and "node_modules" not in file and "-packages" not in file:
                foreign.add(os.path.normpath(self._tree / file))
        return Report(
            CheckRun(check, status, seconds, method, runners, ended.timed_out, output),
            list(run.merged(outcomes).items()),
            [event.not_loaded for event in events if event.not_loaded is not None],
            sorted(foreign),
        )

    def _junit_files(self, check: Check) -> list[Path]:
        found = self._tree.glob(os.path.join(check.cwd, check.junit)) if check.junit else ()
        return [file for file in found if file.is_file() and self._tree in file.resolve().parents]

    def _prepare(self, selected: Selection, replay: bool) -> dict[str, str]:
        _remove(self._runners)
        variables = self._dependencies.variables()
        env = {**os.environ, **variables}
        variables |= instrument.install(self._runners, env, node_test=self._node_test)
        plan = {**self._plan, "replay": replay, "selected": selected and sorted(selected)}
        (self._runners / "plan.json").write_text(json.dumps(plan))
        # A shared Cargo target goes by modification time, and would run another tree's code.
        cargo = str(self._build / "cargo")
        variables |= {"CARGO_TARGET_DIR": cargo, "CARGO_BUILD_BUILD_DIR": cargo}
        variables["TOX_WORK_DIR"] = str(self._build / "tox")
        if self._options.sandboxed:  # where each command has a new HOME
            variables["GOCACHE"] = str(self._build / "go")
        return variables

    def _execute(
        self, command: str, cwd: Path, variables: dict[str, str], limit: float | None, shown: bool
    ) -> processes.ProcessResult:
        options = self._options
        log = options.log if shown else None
        if options.sandboxed:
            exports = shlex.join(f"{name}={value}" for name, value in variables.items())
            ours = [self._git_dir, *self._stores, Path(sys.prefix), Path(sys.base_prefix)]
            readable = [*options.readable, *self._dependencies.sources, *ours]
            script = f"export {exports}\n{command}"
            trusted = None if options.trusted is None else f"{exports}\n{options.trusted}"
            return sandbox.run(
                script,
                self._writable,
                cwd,
                limit,
                log,
                readable,
                trusted=trusted,
                copy_of=self._checkout,
            )
        env = environment() | variables | {"PWD": str(cwd)}
        env.pop("SMITH_PROOF_INSIDE", None)
        shell = ["/bin/sh", "-c", f"exec 2>&1\n{command}"]
        on_output = options.on_output if shown else None
        return processes.run(shell, cwd, env, timeout=limit, log=log, on_stdout=on_output)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _uses_node_test(checkout: Checkout, change: Change) -> bool:
    scripts = (".js", ".mjs", ".cjs", ".ts", ".mts")
    trees = (t for t in (change.head, change.base) if any(p.endswith(scripts) for p in t.files))
    return any(scratch.mentioning(checkout, tree.id, "node:test") for tree in trees)


def _changed_modules(change: Change) -> Iterator[tuple[str, str]]:
    """The name by which Python would import each changed file of code, and its path."""
    files = change.base.files.keys() | change.head.files.keys()
    for path in change.paths:
        # A new file outside any package may only share its name with a library.
        folder = path.rpartition("/")[0]
        if path not in change.base.files and f"{folder}/__init__.py" not in change.base.files:
            continue
        if path.endswith(".py") and path not in change.test_paths:
            module = PurePosixPath(path.removesuffix(".py"))
            above = (up for up in module.parents if f"{up}/__init__.py" not in files)
            name = ".".join(module.relative_to(next(above, "")).parts).removesuffix(".__init__")
            yield name, path
            if path.startswith("src/"):  # where it may be in a namespace package
                yield ".".join(module.parts[1:]).removesuffix(".__init__"), path


def _changed_packages(checkout: Checkout, change: Change) -> list[str]:
    """The names of the npm packages below the root that hold a changed file."""
    folders = {up for path in change.paths for up in PurePosixPath(path).parents[:-1]}
    manifests = (change.head.files.get(f"{folder}/package.json") for folder in folders)
    names = []
    for text in scratch.contents(checkout, filter(None, manifests)).values():
        with suppress(ValueError, TypeError, KeyError):
            names.append(str(json.loads(text)["name"]))
    return names
