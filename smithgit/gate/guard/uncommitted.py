"""Git operations that would throw uncommitted work away. Git is asked what would be lost."""

from __future__ import annotations

import os

from smithgit.gate.guard.changes import irreplaceable
from smithgit.gate.verdict import Verdict, deny, strictest
from smithgit.git.checkout import Checkout, rooted_at
from smithgit.git.program import Git, GitError
from smithgit.shell.text import UNKNOWN
from smithgit.wording import listed, shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from smithgit.shell.programs.git import GitCall

EDITS = "MATRC"  # status letters that mean new content; a deletion that is undone loses none


def judge(git: GitCall, checkout: Checkout, earlier: list[GitCall]) -> Verdict | None:
    """``earlier`` holds what the same command does in this worktree first."""
    if git.name == "clean":
        return _clean(git, checkout, earlier)
    if git.name == "worktree":
        return _worktree(git)
    scope = _overwritten(git)
    if scope is None or _stashed(earlier):
        return None
    paths, with_index = scope
    with_index |= any(call.name in ("reset", "restore") for call in earlier)
    status = _status(Git(git.directory), "--untracked-files=no", "--", *paths)
    lost = [
        name
        for staged, unstaged, name in status
        if (unstaged in EDITS or (with_index and staged in EDITS)) and "U" not in staged + unstaged
    ]
    if not lost:
        return None
    only = " -- " + " ".join(map(shown, paths)) if 0 < len(paths) < 4 else ""
    return _loss(git, f"the uncommitted changes to {listed(lost)}", f"git stash push{only}")


def _overwritten(git: GitCall) -> tuple[list[str], bool] | None:
    """The pathspecs whose files are replaced, none meaning all, and whether the index is too."""
    name, forced = git.name, git.has("-f", "--force")
    if git.has("--ours", "--theirs", "-p", "--patch"):
        return None  # Both sides of a conflict are committed, and --patch asks first.
    if name in ("checkout", "restore"):
        source, paths = git.restored()
        if paths:
            return [_pathspec(path) for path in paths], bool(source)
        if git.has("--pathspec-from-file"):
            return [], bool(source)
    if name == "rm" and forced and not git.has("--cached", "-n", "--dry-run"):
        return [_pathspec(path) for path in git.args.operands], True
    if name == "checkout-index" and forced:
        return git.args.operands, False
    whole = (
        (name == "reset" and git.has("--hard"))
        or (name in ("checkout", "switch") and (forced or git.has("--discard-changes")))
        or (name == "read-tree" and git.has("--reset") and git.has("-u"))
    )
    return ([], True) if whole else None


def _clean(git: GitCall, checkout: Checkout, earlier: list[GitCall]) -> Verdict | None:
    forced = git.has("-f", "--force") or "clean.requireforce" in git.settings
    if git.has("-n", "--dry-run") or not forced:
        return None
    options = [name for name in ("-d", "-x", "-X") if git.has(name)]
    options += [f"--exclude={pattern}" for pattern in git.args.values("-e", "--exclude")]
    paths = [_pathspec(path) for path in git.args.operands]
    removed = _would_clean(git, options, paths)
    saved = git.has("-X") or _stashed(earlier, untracked=True)
    unignored = [option for option in options if option != "-x"]
    if not saved and (lost := _would_clean(git, unignored, paths) if git.has("-x") else removed):
        return _loss(git, f"the untracked {listed(lost)}", "git stash push --include-untracked")
    gone = (os.path.normpath(os.path.join(git.directory, name)) for name in removed)
    return strictest(irreplaceable(path, checkout) for path in gone)


def _would_clean(git: GitCall, options: list[str], paths: list[str]) -> list[str]:
    preview = ("-c", "core.quotePath=false", "clean", "--dry-run", *options, "--", *paths)
    lines = (Git(git.directory, {"LC_ALL": "C"}).maybe(*preview) or "").splitlines()
    return [line.removeprefix("Would remove ") for line in lines if line.startswith("Would remove")]


def _worktree(git: GitCall) -> Verdict | None:
    action, name, *_ = [*git.args.operands, "", ""]
    if action != "remove" or not git.has("-f", "--force"):
        return None
    path = os.path.realpath(os.path.join(git.directory, name))
    if not (doomed := rooted_at(path)):
        return None
    lost = [name for staged, unstaged, name in _status(doomed.git) if "D" not in staged + unstaged]
    if not lost:
        return None
    step = f"git -C {shown(path)} stash push --include-untracked"
    return _loss(git, f"the uncommitted {listed(lost)}", step)


def _status(git: Git, *args: str) -> list[tuple[str, str, str]]:
    try:
        return [(letters[0], letters[1], path) for letters, path in git.status(*args)]
    except GitError:
        return []  # the command under judgement would fail alike


def _pathspec(path: str) -> str:
    return path.partition(UNKNOWN)[0] + "*" if UNKNOWN in path else path


def _stashed(earlier: list[GitCall], untracked: bool = False) -> bool:
    """Whether the command has put all the work in a stash by now."""
    stashes = [git for git in earlier if git.name == "stash" and git.args.operands != ["list"]]
    if not stashes:
        return False
    git, operands = stashes[-1], stashes[-1].args.operands
    return (
        (operands in ([], ["push"]) or operands[0] == "save")
        and not git.has("-k", "--keep-index", "-p", "--patch", "-S", "--staged")
        and (not untracked or git.has("-u", "--include-untracked", "-a", "--all"))
    )


def _loss(git: GitCall, what: str, step: str) -> Verdict:
    return deny(
        "uncommitted-work",
        f"git {git.name} would destroy {what}. To set that work aside instead, run: {step}",
    )
