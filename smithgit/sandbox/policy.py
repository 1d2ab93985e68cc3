"""What a check may see and change, whichever program enforces it."""

from __future__ import annotations

import os
import pwd
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from smithgit import clients
from smithgit.git import siblings
from smithgit.git.checkout import Checkout
from smithgit.processes import StrPath
from smithgit.sandbox import repository, settings
from smithgit.secrets.names import is_secret_path
from smithgit.support import temporary

# Variables that say where a toolchain is. Those folders stay readable.
LOCATIONS = """
    VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONPATH NVM_DIR NODE_PATH VOLTA_HOME RUSTUP_HOME GOROOT
    GOMODCACHE JAVA_HOME GEM_HOME GEM_PATH RBENV_ROOT ASDF_DIR ASDF_DATA_DIR DOTNET_ROOT
    ANDROID_HOME SDKROOT DEVELOPER_DIR LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH
    """.split()
SETTINGS = """
    PATH LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES TZ USER LOGNAME CI CC CXX
    PYENV_VERSION RBENV_VERSION RUSTUP_TOOLCHAIN
    """.split()
# Programs and packages under HOME. Their neighbours, such as .cargo/credentials.toml, stay hidden.
TOOLCHAINS = """
    .pyenv .virtualenvs .conda/envs .local/bin .local/lib .local/pipx .local/share/pipx
    .local/share/uv/python .local/share/uv/tools .local/share/virtualenvs
    .cache/pypoetry/virtualenvs .nvm .volta .bun/bin .deno/bin .local/share/fnm .local/share/pnpm
    .cache/node/corepack .cache/ms-playwright .rustup .cargo/bin .cargo/registry .cargo/git
    go/bin go/pkg/mod .rbenv .rvm .gem/ruby .sdkman .m2/repository .nuget/packages .ghcup .opam
    .asdf .tool-versions .local/share/mise .nix-profile .config/git/ignore
    .gradle/jdks Library/Python Library/pnpm Library/Java/JavaVirtualMachines Library/Android/sdk
    Library/Caches/pypoetry/virtualenvs Library/Caches/ms-playwright Library/Caches/node/corepack
    """.split()
TOOLCHAINS += [f"Library/Application Support/{name}" for name in ("fnm", "pipx", "pypoetry/venv")]
# Gradle writes locks beside what it reads, so these are readable but not linked as a whole.
GRADLE_VERSIONS, GRADLE_MODULES = ".gradle/wrapper/dists", ".gradle/caches/modules-2"
PRE_COMMIT = ".cache/pre-commit"
SCRIPTS = (".sh", ".py", ".js", ".mjs", ".rb", ".pl")


class Policy(NamedTuple):
    """The resolved paths that a check may read and write.

    Anything not listed is read-only, and a deeper path overrides its parent.
    """

    hidden: list[Path]
    readable: list[Path]
    writable: list[Path]
    replaced: dict[Path, Path]  # path: the file that is shown in its place
    scratch: Sequence[Path] = ()  # empty folders whose writes are thrown away
    secrets: Sequence[Path] = ()  # files among the replaced that must never be read

    def pinned(self) -> set[Path]:
        """The folders above secret files. A client would read a secret that had moved with one."""
        above = {folder for path in self.secrets for folder in path.parents}
        return {folder for folder in above if not set(self.writable).isdisjoint(folder.parents)}

    def shows(self, path: Path) -> bool:
        named = {*self.hidden, *self.readable, *self.writable}
        return _nearest(named, path) not in self.hidden


def build(
    command: str,
    workspace: Path,
    private: Path,
    substitutes: Path,
    readable: Sequence[StrPath],
    secrets: Sequence[Path] = (),
    copy_of: Checkout | None = None,
) -> Policy:
    """Build a check's policy.

    ``private`` is its own folder. ``substitutes`` is an empty one, for the files that are shown in
    place of git's own.
    """
    holder = repository.around(workspace)
    hidden = _hidden(workspace, copy_of or holder)
    tools = {path for path in _tools(command) if os.path.exists(path)}
    tools |= {path.resolve() for path in tools}
    named = {*hidden, *tools, workspace}
    shown = {path for path in tools - hidden if _nearest(named, path) in hidden}
    # Whoever could write to .git could have a later git command run anything.
    shown |= {Path(path).resolve() for path in (*readable, workspace / ".git")}
    git_dirs = {Path(each.common_dir) for each in (holder, copy_of) if each}
    hidden |= git_dirs
    # Git LFS writes a copy of each file that git compares, even for `git status`.
    scratch = [folder / "lfs" for folder in git_dirs]
    replaced = {}
    if holder:
        shown.update(repository.readable(holder))
        replaced = repository.write_substitutes(holder, substitutes)
    kept = {path for path in shown if path.exists()} - {workspace, *hidden, *replaced}
    rules = Policy(sorted(hidden), sorted(kept), [workspace, private], replaced, scratch, secrets)
    (empty := substitutes / "empty").touch()
    replaced |= dict.fromkeys(secrets, empty)
    if holder:
        found = settings.private_files(holder, repository.configs(holder)) - replaced.keys()
        exposed = (path for path in found if rules.shows(path) and workspace not in path.parents)
        replaced |= dict.fromkeys(exposed, empty)
    return rules


def environment(workspace: Path, private: Path) -> dict[str, str]:
    """Build a check's environment: known variables, and a fresh HOME linked to the toolchains."""
    home = private / "home"
    home.mkdir()
    (private / "tmp").mkdir()
    stores = [PRE_COMMIT] if _pre_commit_hooks() else []
    gradle = [
        each for each in Path.home().glob(f"{GRADLE_VERSIONS}/*/*/*") if each.suffix != ".lck"
    ]
    stores += [str(each.relative_to(Path.home())) for each in gradle]
    for name in (*TOOLCHAINS, *stores):
        if os.path.exists(Path.home() / name):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).symlink_to((Path.home() / name).resolve())
    if holder := repository.around(workspace):
        (home / ".gitconfig").write_bytes(settings.of_user(holder))
    kept = {name: os.environ[name] for name in (*SETTINGS, *LOCATIONS) if name in os.environ}
    if (own := workspace / ".venv").joinpath("pyvenv.cfg").exists():
        kept |= {"VIRTUAL_ENV": str(own), "PATH": f"{own}/bin:{kept.get('PATH', os.defpath)}"}
    # After any edit of pyproject.toml, `uv run` would rebuild the project, which needs the network.
    kept["UV_NO_SYNC"] = "1"
    if os.path.isdir(modules := Path.home().resolve() / GRADLE_MODULES):
        kept["GRADLE_USER_HOME"] = str(home / ".gradle")  # Java does not go by HOME
        kept["GRADLE_RO_DEP_CACHE"] = str(modules.parent)
    if sys.platform == "darwin":
        # Apple's git and make look up the real program in this file. Sharing the user's own would
        # let a check choose what the user's next git command runs.
        kept["xcrun_db"] = str(private / "tmp/xcrun_db")
    return kept | {"HOME": str(home), "TMPDIR": str(private / "tmp")}


def _nearest(folders: set[Path], path: Path) -> Path | None:
    """The deepest of these folders that lies above the path."""
    return next((each for each in path.parents if each in folders), None)


def _hidden(workspace: Path, clone: Checkout | None) -> set[Path]:
    """The folders that may hold secrets. Those under HOME count too, since PATH may lead there."""
    worktrees = clone.worktrees() if clone else []
    # Hidden whole, even around the workspace, since other runs add to them during the check.
    shared = {temporary.parent(), *siblings.every(worktrees)}
    others = [Path(each.root) for each in worktrees]
    # A variable can move a client's folder, which holds its login, out of the home folder.
    others += [clients.part(name, "settings").SETTINGS.home().resolve() for name in clients.names()]
    others = [folder for folder in others if not workspace.is_relative_to(folder)]
    others = [folder for folder in others if {workspace, *shared}.isdisjoint(folder.parents)]
    return set(filter(os.path.isdir, [*_homes(), Path("/run"), *shared, *others])) - {workspace}


def _homes() -> list[Path]:
    """HOME and the account's home folder, which differ under sudo."""
    accounts = [Path.home()]
    try:
        accounts.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    except KeyError:
        pass  # A container may run as a user that has no entry.
    return sorted({home.resolve() for home in accounts if os.path.isdir(home)} - {Path("/")})


def _pre_commit_hooks() -> list[Path]:
    """The paths of pre-commit's hooks and database.

    Its saved patches stay hidden, since they hold other projects' edits.
    """
    store = Path.home().resolve() / PRE_COMMIT
    return [store / "db.db", *store.glob("repo*")] if os.path.exists(store / "db.db") else []


def _tools(command: str) -> Iterator[Path]:
    yield from _pre_commit_hooks()
    yield from (
        Path.home().resolve() / name for name in (*TOOLCHAINS, GRADLE_VERSIONS, GRADLE_MODULES)
    )
    for name in ("PATH", *LOCATIONS):
        for folder in filter(os.path.isabs, os.environ.get(name, "").split(os.pathsep)):
            yield (named := Path(os.path.normpath(folder)))  # in case its parent is a worktree
            yield _installation(named)
            if os.path.islink(python := Path(folder, "python3")):  # as in a virtual environment
                yield _installation(Path(os.path.realpath(python)).parent)
    for quoted in re.findall(r"""'(/[^']+)'|"(/[^"]+)"|(/[^\s'";&|<>()]+)""", command):
        word = os.path.normpath("".join(quoted))
        runs = word.endswith(SCRIPTS) or os.access(word, os.X_OK)
        if runs and os.path.isfile(word) and not is_secret_path(word):
            parent = Path(word).parent
            yield _installation(parent) if parent.name in ("bin", ".bin") else Path(word)


def _installation(folder: Path) -> Path:
    """A bin folder, or its parent if that holds its libraries and nothing private."""
    parent = folder.parent
    is_prefix = folder.name == "bin" and os.path.isdir(parent / "lib") and parent.name != ".local"
    has_libraries = is_prefix or parent.name == "node_modules"
    return parent if has_libraries and parent.resolve() not in _homes() else folder
