"""Brings a worktree's lock files and installed packages into step with its manifests."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from smithgit import processes, sandbox
from smithgit.git import diffs, index, objects
from smithgit.git.program import environment
from smithgit.runs import slots
from smithgit.runs.dependencies import folders, indirect, managers, manifests
from smithgit.runs.dependencies.folders import PackageFolder, committed
from smithgit.runs.dependencies.managers import GO, PIP, UV, matches
from smithgit.runs.dependencies.manifests import DependencyError
from smithgit.runs.limits import Failure
from smithgit.runs.project import Project
from smithgit.runs.workspace import Stamps, Workspace, remove
from smithgit.secrets.redact import redact
from smithgit.support import files, temporary
from smithgit.support.wording import listed
from smithgit.workflow.worktrees import ACTIVE_ENVIRONMENT

CACHE = ".smith-packages"  # in the worktree, during an install
SELECTION = re.compile(
    r"(?<= )(--all-(extras|groups|packages)|--no-(dev|root|default-groups)"
    r"|(--extras?|-E|--group|--no-group|--with|--without|--only)[ =][\w.,-]+)(?!\S)"
)
# uv runs a project's own build backend even under --no-build. With these, it cannot and need not.
NO_BACKEND = {"requires": [], "build-backend": "builds_are_not_allowed_while_locking"}
ANY_VERSION = "99999.0.0"
# How the package managers say that they could not reach a server.
OUTAGE = re.compile(
    r"\bE(CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN|TIMEDOUT|NETUNREACH|HOSTUNREACH|50[234])\b"
    r"|ERR_PNPM_FETCH_50[234]|error sending request|NewConnectionError|All attempts to connect"
    r"|Could(n't| not) (resolve|connect)|dial tcp|Bad Gateway|Service Unavailable|Gateway Time"
)


class InstallUnavailable(Failure):
    """The machine or the network prevents an install, so no worker can mend it."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(f"{cause}; {hint}")
        self.cause, self.hint = cause, hint


class NewSources(DependencyError):
    """A person has to allow these before anything is fetched."""

    def __init__(self, sources: list[str]) -> None:
        super().__init__(f"nobody has allowed packages from {', '.join(sources)}")
        self.sources = sources


def concerns(path: str) -> bool:
    return matches(path, (*managers.MANIFESTS, *managers.LOCKS))


def update(
    project: Project, workspace: Workspace, log: Path, base: str, allowed: Collection[str] = ()
) -> None:
    """Relock and install where dependencies differ from the trunk's. New locks become edits.

    Sources are trusted if the trunk or ``base`` names them, or if they are in ``allowed``.
    Raises DependencyError. It does nothing where it has already installed the same files.
    """
    edits = workspace.edits()
    changed = {*edits, *diffs.between(workspace.git, project.commit, workspace.commit)}
    if not (paths := {*filter(concerns, changed), *workspace.installed}):
        return
    in_trunk = {path for path, _ in objects.files_in(workspace.git, project.commit)}
    present = {*index.tracked(workspace.git), *edits}
    known = {*in_trunk, *present, *workspace.setup_files}
    # A run that swaps one lock file for another has changed managers.
    remaining = known.difference(path for path in paths if not workspace.read(path))
    old = committed(workspace.checkout, project.commit, paths)
    due: dict[PackageFolder, list[str]] = {}
    for path in sorted(paths):
        if path in workspace.installed or _differs(path, old.get(path), workspace.read(path)):
            found = [folders.of(path, each) for each in (remaining, known)]
            if folder := next((each for each in found if each and each.lock), found[0]):
                due.setdefault(folder, []).append(path)
    jobs = [_FolderUpdate(project, workspace, log, folder, in_trunk, present) for folder in due]
    jobs = [job for job in jobs if job.is_due(due[job.folder], changed)]
    if new := {each for job in jobs for each in job.new_sources(base, edits)}.difference(allowed):
        raise NewSources(sorted(new))
    for job in jobs:
        job.run(edits, base, allowed)
        workspace.installed |= dict.fromkeys(due[job.folder], job.digest())


def _differs(path: str, old: bytes | None, new: bytes | None) -> bool:
    if old == new or matches(path, managers.LOCKS):
        return old != new
    try:
        before = manifests.declared(path, old)
    except DependencyError:
        return False  # such as a template, or a test's bad input
    return before != manifests.declared(path, new)


def _from_registry(requirements: list[str]) -> list[str]:
    """Refuse what a requirements file would read as a URL, a path, an option or a variable."""
    for each in requirements:
        if not re.fullmatch(r"""(?!.* -)\w[\w .,<>=!~*+;'"()\[\]-]*""", str(each)):
            raise DependencyError(f"{each!r} cannot be fetched: it is no package of the registry")
    return requirements


def _add_setup_files(project: Project, workspace: Workspace, paths: Collection[str]) -> None:
    """Count an install's files as setup's. The worktree's next user runs setup again."""
    number = int(Path(workspace.root).name)
    made, known = workspace.stamps(paths), slots.load(project, number).furnished
    left = {path: known[path] for path, stamp in workspace.stamps(known).items() if stamp}
    workspace.installed_files |= made
    workspace.setup_files = slots.update(
        project, number, recipe=[], furnished=left | made
    ).furnished


class _FolderUpdate:
    """Relocks and installs the packages of one folder."""

    def __init__(
        self,
        project: Project,
        workspace: Workspace,
        log: Path,
        folder: PackageFolder,
        in_trunk: set[str],
        present: set[str],
    ) -> None:
        self.folder, self.manager = folder, folder.manager
        self.project, self.workspace, self.log = project, workspace, log
        # A local dependency may lie outside the folder, so these are from the whole tree.
        self.manifests = sorted(p for p in present if matches(p, self.manager.manifests))
        self.data = sorted(p for p in present if matches(p, self.manager.data))
        wanted = (*self.manager.manifests, *self.manager.settings, *self.manager.locks)
        in_use = (path for path in in_trunk if matches(path, wanted))
        self.trunk = committed(workspace.checkout, project.commit, in_use)
        self.lock = folder.lock or ""

    def digest(self) -> str:
        # What go.sum needs depends on the code's imports.
        paths = [*self.manifests, self.lock, *(self.data if self.manager == GO else ())]
        return hashlib.sha256(repr(list(map(self.workspace.read, paths))).encode()).hexdigest()

    def is_due(self, paths: list[str], changed: set[str]) -> bool:
        program = self.manager.program
        # Without its pnpmfile, pnpm would write a lock file that it then rejects.
        if not self.manager.lock or b"\npnpmfileChecksum:" in self.trunk.get(self.lock, b""):
            if self.lock in changed or self.lock not in self.trunk:
                return False
            raise Failure(
                f"{listed(paths)} changed, and a run cannot safely update {self.lock}; "
                f"review the change, update the lock with {program} in {self.workspace.root}, "
                "and retry"
            )
        if not shutil.which(program):
            cause = f"{listed(paths)} changed, and {program} is not on PATH"
            raise InstallUnavailable(cause, "install it, and try again")
        return {self.workspace.installed.get(path) for path in paths} != {self.digest()}

    def new_sources(self, base: str, edits: dict[str, str]) -> set[str]:
        paths = [*self.manifests, *([self.lock] if self._takes_edited_lock(edits) else [])]
        now = {path: self.workspace.read(path) for path in paths}
        named = [manifests.sources(p, now[p]) for p in paths if now[p] != self.trunk.get(p)]
        return set().union(*named) - self._trusted(base) if any(named) else set()

    def run(self, edits: dict[str, str], base: str, allowed: Collection[str]) -> None:
        workspace = self.workspace
        with temporary.folder("packages-") as spare:
            tree, cache = Path(spare, "tree"), Path(spare, "cache")
            self._lay_out(tree, edits)
            files.replace(cache / "wanted.txt", "\n".join(self._wanted()).encode())
            self._relock(tree, cache, base, allowed)
            self._require(self._online(self.manager.fetch, tree, cache), "fetch")
            self._keep_locks(tree, edits)
            if self.manager.install:
                before, edited = workspace.unindexed(), workspace.edits()
                try:
                    self._install(tree, cache)
                finally:
                    self._adopt(before, edited)

    def _trusted(self, base: str) -> set[str]:
        paths = [*self.manifests, *filter(None, [self.lock])]
        found: set[str] = set()
        for contents in (self.trunk, committed(self.workspace.checkout, base, paths)):
            for path, content in contents.items():
                try:
                    found |= manifests.sources(path, content) | indirect.in_lock(path, content)
                except DependencyError:
                    continue
        return found

    def _takes_edited_lock(self, edits: dict[str, str]) -> bool:
        """Whether to lock from the edited lock file, which is so only if no manifest was edited."""
        is_alone = not any(self.folder.holds(path, self.manager.manifests) for path in edits)
        return is_alone and edits.get(self.lock, "D") != "D"

    def _lay_out(self, tree: Path, edits: dict[str, str]) -> None:
        """Write what the manager may see while it has the network."""
        read = self.workspace.read
        contents = {p: each for p, each in self.trunk.items() if matches(p, self.manager.settings)}
        contents |= {path: each for path in self.data if (each := read(path)) is not None}
        for path in self.manifests:
            if (content := read(path)) is not None:
                try:
                    contents[path] = self._with_trunk_settings(path, content)
                except DependencyError:
                    continue  # an unreadable manifest that the run did not change
        if self._takes_edited_lock(edits):
            contents[self.lock] = read(self.lock) or b""
        elif self.lock:
            for commit in (self.project.commit, self.workspace.commit):
                contents |= committed(self.workspace.checkout, commit, [self.lock])
        (tree / self.folder.path).mkdir(parents=True)
        for path, content in contents.items():
            files.replace(tree / path, content)

    def _with_trunk_settings(self, path: str, content: bytes) -> bytes:
        if PurePosixPath(path).name not in manifests.DECLARING:
            return content
        document = manifests.declared(path, content, onto=self.trunk.get(path))
        if self.manager == UV:
            if "build-system" in document:
                document["build-system"] = NO_BACKEND
            if "version" in (about := manifests.table(document, "project")).get("dynamic", ()):
                about["dynamic"] = [each for each in about["dynamic"] if each != "version"]
                about["version"] = ANY_VERSION
            if not about or {"dependencies", "optional-dependencies"} & {*about.get("dynamic", ())}:
                document["build-system"] = NO_BACKEND
        return manifests.dump(path, document)

    def _wanted(self) -> list[str]:
        """The extra packages to fetch: uv's build backends, or pip's newly added requirements."""
        wanted: list[str] = []
        for path in self.manifests if self.manager in (UV, PIP) else ():
            content, old = self.workspace.read(path), self.trunk.get(path)
            if self.manager == PIP:
                new = sorted(manifests.packages(path, content) - manifests.packages(path, old))
                lines = manifests.parse(path, old).get("lines", [])
                index_options = (each for each in lines if re.match(r"-i |--(extra-)?index", each))
                wanted += [*index_options, *_from_registry(new)] if new else []
            elif self._is_locked_member(path):
                system = manifests.table(manifests.parse(path, content), "build-system")
                wanted += _from_registry(system.get("requires", ["setuptools"]))
        # Hatchling asks for this one only as it builds.
        wanted += ["editables"] if any(each.startswith("hatchling") for each in wanted) else []
        return wanted

    def _is_locked_member(self, path: str) -> bool:
        place = os.path.relpath(os.path.dirname(path) or ".", self.folder.path or ".")
        pattern = rf'(editable|directory) = "{re.escape(place)}"'.encode()
        is_packaged = b"build-system" in (self.workspace.read(path) or b"")
        return (place == "." and is_packaged) or bool(
            re.search(pattern, self.workspace.read(self.lock) or b"")
        )

    def _relock(self, tree: Path, cache: Path, base: str, allowed: Collection[str]) -> None:
        """Lock, and raise NewSources as soon as a package is known to name one."""

        def require_consent(found: set[str]) -> None:
            if (new := found.difference(allowed)) and (new := new - self._trusted(base)):
                raise NewSources(sorted(new))

        if self.manager.dry_run:
            self._online(self.manager.dry_run, tree, cache)  # it fails where it refuses a source
            require_consent(indirect.in_logs(cache / "logs"))
        self._require(self._online(self.manager.lock, tree, cache), "lock")
        for path in (os.path.join(self.folder.path, name) for name in self.manager.locks):
            require_consent(indirect.in_lock(path, files.read(tree / path)))

    def _keep_locks(self, tree: Path, edits: dict[str, str]) -> None:
        go_mod = os.path.join(self.folder.path, "go.mod") if self.manager == GO else ""
        for path in filter(None, [self.lock, go_mod]):
            content, file = files.read(tree / path), Path(self.workspace.root, path)
            if content is None or os.path.realpath(file.parent) != str(file.parent):
                continue
            content = content.replace(f'\nversion = "{ANY_VERSION}"'.encode(), b"")
            if content != self.workspace.read(path):
                if path in edits and not self.workspace.installed:
                    self.workspace.save([path])
                remove(file)
                file.write_bytes(content)
                if path in self.workspace.setup_files:  # git ignores it
                    _add_setup_files(self.project, self.workspace, [path])

    def _install(self, tree: Path, cache: Path) -> None:
        root = Path(self.workspace.root)
        for path in self.manifests if self.manager.unpacked else ():
            modules = PurePosixPath(path).with_name(self.manager.unpacked)
            is_ours = modules.parent == PurePosixPath(self.folder.path) or (tree / modules).exists()
            if is_ours and self.workspace.read(path) is not None:
                remove(root / modules)
                if (tree / modules).exists():
                    shutil.move(tree / modules, root / modules)
        remove(root / CACHE)
        shutil.move(cache, root / CACHE)
        try:
            line = f"CACHE={shlex.quote(str(root / CACHE))}; {self._filled(self.manager.install)}"
            self._announce(self.manager.install)
            limit = self.project.settings["limits.step.time"]
            self._require(
                sandbox.run(line, root, self.folder.path or ".", limit, self.log), "install"
            )
        finally:
            remove(root / CACHE)
            self.workspace.repair_git_file()

    def _adopt(self, before: Stamps, edited: dict[str, str]) -> None:
        """What the install made counts as setup's. Its changes to tracked files are reverted."""
        workspace = self.workspace
        made = [path for path, stamp in workspace.unindexed().items() if stamp != before.get(path)]
        made = [path for path in made if path not in edited]
        workspace.break_hard_links(made)
        _add_setup_files(self.project, workspace, made)
        workspace.save_and_discard(
            {p: how for p, how in workspace.edits().items() if p not in edited}
        )

    def _online(self, command: str, tree: Path, cache: Path) -> processes.ProcessResult:
        env = {key: value for key, value in environment().items() if key not in ACTIVE_ENVIRONMENT}
        env.pop("UV_PROJECT_ENVIRONMENT", None)
        self._announce(command)
        ended = processes.run(
            ["/bin/sh", "-c", self._filled(command)],
            tree / self.folder.path,
            env | {"CACHE": str(cache)},
            timeout=self.project.settings["limits.step.time"],
            log=self.log,
        )
        if ended.timed_out or (ended.status and OUTAGE.search(ended.tail)):
            raise InstallUnavailable(
                f"{self.manager.program} could not reach its registry",
                f"see {self.log}, and try again once the network is back",
            )
        return ended

    def _filled(self, command: str) -> str:
        setup = [line for line in self.project.settings["setup"] if self.manager.program in line]
        own = [line for line in setup if self.folder.path in line] or setup
        selection = " ".join(each[0] for line in own[:1] for each in SELECTION.finditer(line))
        return command.format(selection=selection)

    def _announce(self, command: str) -> None:
        processes.write_log(self.log, f"$ {self._filled(command)}")

    def _require(self, ended: processes.ProcessResult, step: str) -> None:
        if ended.status or ended.timed_out:
            late = " in time" if ended.timed_out else ""
            where = f" in {self.folder.path}" if self.folder.path else ""
            cause = f"{self.manager.program} could not {step} the dependencies{where}{late}"
            raise DependencyError(cause, redact(ended.tail))
