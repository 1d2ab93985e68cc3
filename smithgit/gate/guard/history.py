"""Git operations that would lose commits: on the trunk, on unmerged branches and in stashes."""

from __future__ import annotations

from smithgit.gate.verdict import Verdict, ask, deny, strictest
from smithgit.git.checkout import HEADS, Checkout
from smithgit.shell.text import known
from smithgit.wording import shown
from smithgit.workflow.standing import standing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from smithgit.shell.programs.git import GitCall

AT_ONCE = ("now", "all", "0")


def judge(git: GitCall, checkout: Checkout, earlier: list[GitCall]) -> Verdict | None:
    """``earlier`` holds what the same command does in this worktree first."""
    name, operands = git.name, git.args.operands
    if git.has("--dry-run"):
        return None
    if name == "push":
        return None if git.has("-n") else _push(git, checkout, earlier)
    if name == "branch" and git.has("-D", "-d", "--delete") and not git.has("-r", "--remotes"):
        forced = git.has("-D", "-f", "--force")
        return strictest(_delete(checkout, each, forced, earlier) for each in operands)
    if name == "update-ref" and git.has("-d") and operands and operands[0].startswith(HEADS):
        return _delete(checkout, operands[0].removeprefix(HEADS), True, earlier)
    if _drops_stash(git) and _has_stash(checkout, earlier):
        return deny(
            "stash",
            "This would drop stashed work, which has no other copy. "
            "To take a stash back and drop it safely, run: git stash pop",
        )
    if _drops_recovery(git):
        return deny(
            "history",
            f"This git {name} would erase what git keeps for recovering lost commits. "
            "To tidy the repository safely, run: git gc",
        )
    if name in ("filter-branch", "filter-repo") and not git.has("--analyze"):
        return ask("history", f"git {name} rewrites the history of the repository.")
    return None


def _push(git: GitCall, checkout: Checkout, earlier: list[GitCall]) -> Verdict | None:
    forced = git.has("-f", "--force", "--force-with-lease", "--mirror")
    deletes = git.has("-d", "--delete")
    refspecs = git.args.operands[1:]
    if not (forced or deletes or any(spec.startswith(("+", ":")) for spec in refspecs)):
        return None
    trunk, current = _trunk(checkout), _current_branch(checkout, earlier)
    if git.has("--all", "--branches", "--mirror"):
        refspecs = ["*"]
    elif not refspecs and not git.has("--tags"):
        pushed_to = checkout.git.maybe("rev-parse", "--abbrev-ref", f"{current}@{{push}}")
        refspecs = [pushed_to.partition("/")[2] if pushed_to else "HEAD"]
    for spec in refspecs:
        source, colon, destination = spec.lstrip("+").rpartition(":")
        destination = destination.removeprefix("refs/").removeprefix("heads/")
        if destination in ("HEAD", "@") or not known(destination):
            destination = current
        removes = deletes or bool(colon and not source)
        if destination in (trunk, "*") and (removes or forced or spec.startswith("+")):
            return deny(
                "trunk",
                f"This would {'delete' if removes else 'force-push'} {trunk}, which others build "
                "on. To take back a commit there, run: git revert COMMIT",
            )
    return None


def _trunk(checkout: Checkout) -> str | None:
    if checkout.initialised:
        return standing(checkout).trunk
    # Another repository, in which we must leave no cache behind.
    from smithgit.workflow.branches import Branches

    return Branches(checkout).trunk(None)


def _current_branch(checkout: Checkout, earlier: list[GitCall]) -> str:
    for git in reversed(earlier):
        if git.name in ("switch", "checkout") and git.args.after_dashes is None:
            created = git.args.value("-b", "-B", "-c", "-C", "--create")
            if name := created or "".join(git.args.operands[:1]):
                return name
    return checkout.branch() or ""


def _delete(checkout: Checkout, name: str, forced: bool, earlier: list[GitCall]) -> Verdict | None:
    if not known(name):
        reason = "This force-deletes branches whose names cannot be told, merged or not."
        return ask("branch", reason) if forced else None
    trunk = _trunk(checkout)
    if name == trunk:
        return deny(
            "trunk", f"This would delete {trunk}. To see what can go, run: git branch --merged"
        )
    if not forced or any(git.name == "merge" and name in git.args.operands for git in earlier):
        return None
    # Of the refs that could hold its commits, leave out the branch itself and the records.
    others = (f"--exclude={name}", "--branches", "--remotes", "--tags")
    count = checkout.git.maybe("rev-list", "--count", HEADS + name, "--not", *others, "--")
    if count in (None, "0") or (trunk and _has_landed(checkout, name, trunk)):
        return None
    return deny(
        "branch",
        f"{shown(name)} has commits that are neither merged nor pushed ({count}). "
        f"To keep them, first run: git tag {shown('archive/' + name)} {shown(name)}",
    )


def _has_landed(checkout: Checkout, name: str, trunk: str) -> bool:
    from smithgit.workflow import merges
    from smithgit.workflow.branches import Branches

    return merges.fate_without_marker(Branches(checkout), name, trunk).state == "merged"


def _drops_stash(git: GitCall) -> bool:
    action = "".join(git.args.operands[:1])
    names_stash = any(word.removeprefix("refs/").startswith("stash") for word in git.args.operands)
    return (
        (git.name == "stash" and action in ("drop", "clear"))
        or (git.name == "update-ref" and git.has("-d") and names_stash)
        or (git.name == "reflog" and action in ("delete", "expire", "drop") and names_stash)
    )


def _has_stash(checkout: Checkout, earlier: list[GitCall]) -> bool:
    made = any(git.name == "stash" and git.args.operands[:1] != ["list"] for git in earlier)
    return made or bool(checkout.git.maybe("rev-parse", "--quiet", "--verify", "refs/stash"))


def _drops_recovery(git: GitCall) -> bool:
    args = git.args
    if git.name == "reflog":
        return any(when in AT_ONCE for when in args.values("--expire", "--expire-unreachable"))
    return git.name == "gc" and args.value("--prune") in AT_ONCE
