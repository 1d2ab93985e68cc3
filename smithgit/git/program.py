"""Runs the git program. Importing subprocess would cost a hook more than its git calls do."""

from __future__ import annotations

import os
import time

from smithgit.support.errors import SmithError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Git exports these to hooks and aliases, where they would override `git -C`.
REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_WORK_TREE",
    }
)
PATHSPECS_PER_CALL = 500
FEW_PATHS = 64  # up to here, git is quicker when told which paths matter
STAGED = ":0"  # as a revision, the index
OFFLINE = {"GIT_NO_LAZY_FETCH": "1"}
# `diff-tree` would load the whole index, of no use for names. A missing one counts as empty.
NO_INDEX = {"GIT_INDEX_FILE": ""}
# Git's own wait for a contended ref is a tenth of a second.
LOCK_TIMEOUTS = ("-c", "core.filesRefLockTimeout=3000", "-c", "reftable.lockTimeout=3000")
# Git takes no lock to add or remove a worktree, and a command that meets one half made dies.
HALF_MADE_WORKTREE = rb"worktrees/[^/\s]+/(HEAD|commondir|locked)(?![.\w])|Invalid path .*worktrees"
RETRY_PAUSES = (0.02, 0.1, 0.4, 1.5)  # seconds, while that worktree is finished
# These print what their hooks say, or have already had an effect when they die.
NEVER_RETRIED = frozenset({"commit", "merge", "push", "--move"})
# What these say of objects that are named by their full ids never changes.
OBJECT_QUERIES = ("cat-file", "diff-tree", "ls-tree", "merge-base", "mktree", "rev-list")
REMEMBERED = 64  # answers to such queries
REMEMBERED_SECONDS = 5  # since `git gc` may delete an object, and a fetch may deepen the history
SMALL_REQUEST, SMALL_ANSWER = 2_000, 1 << 20  # bytes, of a query that reads its input
BY_NAME = ("--pathspec-from-file=-", "--pathspec-file-nul")  # paths come from `nul_separated`


class GitError(SmithError):
    """A git command failed. The message includes what git printed."""

    def __init__(self, args: tuple[str, ...], stderr: bytes) -> None:
        self.stderr = os.fsdecode(stderr)
        lines = [line.strip() for line in self.stderr.splitlines()]
        said = " ".join(line for line in lines if line and not line.startswith("hint:"))
        said = said.removeprefix("fatal: ").removeprefix("error: ").rstrip(".")
        name = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
        # A hook prints its progress first, and the cause last.
        said = f"{said[:200]} ... {said[-600:]}" if said[800:] else said
        super().__init__(f"git {name} failed: {said}", "fix that and try again")


class GitResult:
    """How a git command ended."""

    __slots__ = ("status", "stderr", "stdout")

    def __init__(self, status: int, stdout: bytes, stderr: bytes) -> None:
        self.status = status
        self.stdout = stdout
        self.stderr = stderr


class Git:
    """The git program, bound to a directory.

    Only this package calls it with a command line. The queries that every hook needs are
    methods, so that they cost no import.
    """

    __slots__ = ("_answers", "directory", "env")

    def __init__(self, directory: str, env: dict[str, str] | None = None) -> None:
        self.directory = directory
        self.env = env or {}
        self._answers: dict[object, tuple[float, GitResult]] = {}

    def with_env(self, env: dict[str, str]) -> Git:
        other = Git(self.directory, self.env | env)
        other._answers = self._answers
        return other

    def literally(self) -> Git:
        """Return a Git that takes paths literally, and not as patterns."""
        return self.with_env({"GIT_LITERAL_PATHSPECS": "1"})

    def __call__(self, *args: str, stdin: bytes = b"", shielded: bool = False) -> str:
        """Run git and return its output without the last newline. Raises GitError on failure."""
        done = self.run(*args, stdin=stdin, shielded=shielded)
        if done.status:
            raise GitError(args, done.stderr or done.stdout)
        return os.fsdecode(done.stdout).removesuffix("\n")

    def maybe(self, *args: str) -> str | None:
        """Run git and return its output, or None if it fails."""
        done = self.run(*args)
        return None if done.status else os.fsdecode(done.stdout).removesuffix("\n")

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Run a ``-z`` command, and split its output into items."""
        return [field for field in self(*args, stdin=stdin).split("\0") if field]

    def status(
        self, *pathspecs: str, untracked: str = "all", ignored: str = "no", submodules: str = ""
    ) -> list[tuple[str, str]]:
        """Git's two status letters and the path, for each entry. A rename is two entries.

        The keywords are the modes of --untracked-files, --ignored and --ignore-submodules.
        """
        options = [f"--untracked-files={untracked}", f"--ignored={ignored}"]
        options += [f"--ignore-submodules={submodules}"] if submodules else []
        query = ("status", "--porcelain", "-z", "--no-renames", *options)
        entries = self.fields(*query, "--", *pathspecs)
        return [(entry[:2], entry[3:]) for entry in entries]

    def every_status(self, *pathspecs: str) -> list[tuple[str, str]]:
        """The status, with ignored files and without submodules.

        An ignored folder is one entry, with a slash.
        """
        return self.status(*pathspecs, ignored="matching", submodules="all")

    def object_id(self, revision: str) -> str | None:
        return self.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", revision)

    def has(self, revision: str, path: str) -> bool:
        """Whether a commit has this file or folder."""
        return self.maybe("cat-file", "-e", f"{revision}:{path}") is not None

    def file(self, revision: str, path: str) -> bytes | None:
        """A file's content in a commit, or with ``STAGED`` in the index."""
        done = self.run("cat-file", "blob", f"{revision}:{path}")
        return None if done.status else done.stdout

    def symbolic_ref(self, name: str) -> str | None:
        return self.maybe("symbolic-ref", "--quiet", name)

    def ref_listing(self, *prefixes: str) -> str:
        """A line ``ID NAME TARGET`` for each ref. It changes when one moves, so it keys caches."""
        return self("for-each-ref", "--format=%(objectname) %(refname) %(symref)", *prefixes)

    def only_parent(self, commit: str, unchanged: str | None = None) -> str | None:
        """The parent of a commit that has just one, and leaves the folder ``unchanged`` alone."""
        paths = ("--name-only", "--", unchanged) if unchanged else ("--no-patch",)
        query = ("--literal-pathspecs", "diff-tree", "--always", "--parents", commit, *paths)
        header, _, changed = self.with_env(NO_INDEX)(*query).partition("\n")
        parents = header.split()[1:]
        return parents[0] if len(parents) == 1 and not changed else None

    def hooks_folder(self) -> str:
        """The real path of the hooks folder, following core.hooksPath and symlinks."""
        return os.path.realpath(self("rev-parse", "--path-format=absolute", "--git-path", "hooks"))

    def push_target(self, branch: str) -> str | None:
        """Where a bare `git push` sends a branch, such as origin/main."""
        return self.maybe("rev-parse", "--abbrev-ref", f"{branch}@{{push}}")

    def setting(self, key: str) -> str | None:
        return self.maybe("config", "--get", key)

    def settings(
        self, pattern: str, *options: str, file: str = "", includes: bool = False
    ) -> list[tuple[str, str]]:
        """The keys that match, with their values, in the order that git reads them."""
        source = ("--file", file, "--includes" if includes else "--no-includes") if file else ()
        listing = self.maybe("config", "-z", *options, *source, "--get-regexp", pattern) or ""
        entries = (entry.partition("\n") for entry in listing.split("\0") if entry)
        return [(key, value) for key, _, value in entries]

    def run(self, *args: str, stdin: bytes = b"", shielded: bool = False) -> GitResult:
        """Run git. If ``shielded``, it outlives a kill of our process group and drops its locks."""
        if len(stdin) > SMALL_REQUEST or not _is_about_objects(args, stdin):
            return self._spawn_with_retries(args, stdin, shielded)
        key, now = (args, stdin, *self.env.items()), time.monotonic()
        if (known := self._answers.get(key)) and now - known[0] < REMEMBERED_SECONDS:
            return known[1]
        done = self._spawn_with_retries(args, stdin, shielded)
        if len(self._answers) >= REMEMBERED:
            self._answers.clear()
        is_whole = not done.status and b" missing\n" not in done.stdout  # it may yet be fetched
        if is_whole and not (stdin and len(done.stdout) > SMALL_ANSWER):
            self._answers[key] = now, done
        return done

    def _spawn_with_retries(self, args: tuple[str, ...], stdin: bytes, shielded: bool) -> GitResult:
        for pause in RETRY_PAUSES if NEVER_RETRIED.isdisjoint(args) else ():
            if not _met_half_made_worktree(done := self._spawn(args, stdin, shielded)):
                return done
            time.sleep(pause)
        return self._spawn(args, stdin, shielded)

    def _spawn(self, args: tuple[str, ...], stdin: bytes, shielded: bool) -> GitResult:
        (git_in, to_in), (from_out, git_out), (from_err, git_err) = os.pipe(), os.pipe(), os.pipe()
        theirs = (git_in, git_out, git_err)
        try:
            pid = os.posix_spawnp(
                "git",
                ["git", "-C", self.directory, *args],
                environment() | {"GIT_OPTIONAL_LOCKS": "0"} | self.env,
                file_actions=[(os.POSIX_SPAWN_DUP2, fd, n) for n, fd in enumerate(theirs)],
                **({"setpgroup": 0} if shielded else {}),  # type: ignore[arg-type]
            )
        except FileNotFoundError:
            raise SmithError("git is not on PATH", "install git 2.39 or newer") from None
        finally:
            for fd in theirs:
                os.close(fd)
        stdout, stderr = _exchange(stdin, to_in, from_out, from_err)
        return GitResult(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), stdout, stderr)


def _met_half_made_worktree(done: GitResult) -> bool:
    if not (done.status and b"worktrees" in done.stderr):
        return False
    import re

    return bool(re.search(HALF_MADE_WORKTREE, done.stderr))


def _is_about_objects(args: tuple[str, ...], stdin: bytes) -> bool:
    """Whether a query names objects by their full ids alone, so that its answer cannot change."""
    words = args[: args.index("--")] if "--" in args else args
    if words[0] not in OBJECT_QUERIES:
        return False
    if words[0] == "mktree":
        return True
    if any(word.startswith(("--glob", "--ignore-missing")) for word in words):
        return False
    named = [word for word in words[1:] if word[:1] != "-" and word != "blob"]
    named += os.fsdecode(stdin).splitlines()
    ids = [name.removeprefix("^").partition(":")[0] for name in named]
    return {len(id_) for id_ in ids} == {40} and not "".join(ids).strip("0123456789abcdef")


def environment() -> dict[str, str]:
    """Our environment, without the variables that would tie git to one repository."""
    return {key: value for key, value in os.environ.items() if key not in REPOSITORY_VARIABLES}


def drop_empty_hooks_path() -> None:
    """Ignore an empty core.hooksPath in our environment, as one agent client's shell sets.

    With it, git cannot say where the hooks are, and our commits would skip the scan for secrets.
    """
    for name in [name for name in os.environ if name.startswith("GIT_CONFIG_KEY_")]:
        value = os.environ.get(name.replace("KEY", "VALUE"))
        if os.environ[name].lower() == "core.hookspath" and not value:
            os.environ[name] = "unused.hooksPath"  # the numbers may have no gap


def line_separated(items: Iterable[object]) -> bytes:
    """Encode input for ``--stdin`` or ``--batch-check``."""
    return os.fsencode("".join(f"{item}\n" for item in items))


def nul_separated(items: Iterable[str]) -> bytes:
    """Encode input for a command run with ``-z``."""
    return os.fsencode("".join(f"{item}\0" for item in items))


def _exchange(data: bytes, sink: int, *sources: int) -> list[bytes]:
    """Feed one pipe while draining the others, so that neither side waits on a full one."""
    import select

    unsent = memoryview(data)
    received = {fd: bytearray() for fd in sources}
    os.set_blocking(sink, False)
    readers, writers = list(sources), [sink]
    while readers or writers:
        readable, writable, _ = select.select(readers, writers, [])
        if writable:
            try:
                unsent = unsent[os.write(sink, unsent) :]
            except BrokenPipeError:
                unsent = unsent[:0]
            if not unsent:
                os.close(writers.pop())
        for fd in readable:
            chunk = os.read(fd, 1 << 16)
            received[fd] += chunk
            if not chunk:
                readers.remove(fd)
                os.close(fd)
    return [bytes(received[fd]) for fd in sources]
