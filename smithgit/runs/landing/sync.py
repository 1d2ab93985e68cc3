"""Brings the trunk up to the landed line. Nothing else touches the operator's files."""

from __future__ import annotations

from typing import NamedTuple

from smithgit import hosting
from smithgit.errors import Refusal
from smithgit.git import diffs, refs, unsaved
from smithgit.git.checkout import HEADS, Checkout
from smithgit.git.program import GitError
from smithgit.git.refs import Swap
from smithgit.runs import project as projects
from smithgit.runs.cases import Case
from smithgit.runs.landing import line, proposals, settling
from smithgit.runs.project import Project
from smithgit.steps.finish import merge, publish
from smithgit.wording import listed
from smithgit.workflow.branches import Branches

FORWARD = ("--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-verify-signatures")


class Synced(NamedTuple):
    trunk: str
    commit: str
    changed: list[Case]  # done, sent back, or failed because a pull request was closed
    pull_requests: dict[str, str] = {}  # noqa: RUF012  # ticket: address
    held: dict[str, str] = {}  # noqa: RUF012  # ticket: why it has no pull request yet
    lacks: str | None = None  # a remote's copy of the trunk that has gone another way


def sync(checkout: Checkout) -> Synced:
    with line.locked(checkout) as project:
        if _is_protected(project):
            return _through_the_forge(checkout, project)
        settled = settling.settle(project)
        changed, tip = settled.changed, line.tip(project)
        if tip != project.commit:
            _advance(project, tip)
            changed += settling.close_landed(project._replace(commit=tip), settled)
        return Synced(project.trunk, tip, changed, lacks=_diverged(project, tip))


def _diverged(project: Project, tip: str) -> str | None:
    branches = Branches(project.checkout)
    for ref in branches.target_refs(project.trunk)[1:]:
        if not refs.is_ancestor(project.checkout, branches.commits.get(ref, tip), tip):
            return ref.removeprefix("refs/remotes/")
    return None


def _is_protected(project: Project) -> bool:
    checkout, way = project.checkout, project.settings["sync"]
    if way != "auto" or not Branches(checkout).remotes:
        return bool(way == "pull-requests")
    home = publish.route(checkout, project.trunk).home
    try:
        return hosting.is_hosted(checkout, home) and hosting.is_protected(
            hosting.repository(checkout, home), project.trunk
        )
    except hosting.Unavailable:
        return False
    except Refusal as failure:
        raise Refusal(failure.cause, "try again, or set sync to local in the config") from None


def _through_the_forge(checkout: Checkout, project: Project) -> Synced:
    trunk, home = project.trunk, publish.route(checkout, project.trunk).home
    # Asked before the fetch, so that whatever the forge calls merged is in what is fetched.
    ended = proposals.ended(project, settling.everything(project)[0].values())
    copy = f"refs/remotes/{home}/{trunk}"
    project.checkout.git("fetch", "--quiet", "--no-tags", "--", home, f"+{HEADS}{trunk}:{copy}")
    remote = checkout.git("rev-parse", "--verify", copy)
    project = projects.load(checkout)
    changed = [proposals.withdraw(project, case) for case in ended.closed]
    settled = settling.settle(project, ended.merged)
    opened, held = proposals.propose(checkout, project, remote, settled.cases, ended.absorbed)
    local = refs.resolve(checkout, HEADS + trunk)
    if local and local != remote and refs.is_ancestor(checkout, local, remote):
        _advance(project, remote)
    return Synced(trunk, remote, [*changed, *settled.changed], opened, held)


def _advance(project: Project, commit: str) -> None:
    """Fast-forward the trunk, with its files where it is checked out. Other edits are kept."""
    checkout, ref = project.checkout, HEADS + project.trunk
    old = refs.resolve(checkout, ref)
    if old and not refs.is_ancestor(checkout, old, commit):
        raise Refusal(f"{project.trunk} has just moved", "run: git smith sync")
    if not (holder := merge.holder_of(checkout, project.trunk)):
        if not refs.swap(checkout, [Swap(ref, old, commit)], "smith: sync"):
            raise Refusal(f"{project.trunk} has just moved", "run: git smith sync")
        return
    holder = projects.sealed(holder)
    if at_risk := unsaved.in_the_way(holder, diffs.between(checkout.git, str(old), commit)):
        raise Refusal(
            f"uncommitted work in {holder.root} is in the way: {listed(at_risk)}",
            "commit it, stash it or move it away, then run: git smith sync",
        )
    try:
        # Shielded, git finishes even if we are killed, so the checkout is never left half way.
        holder.git("merge", *FORWARD, commit, shielded=True)
    except GitError as failure:
        raise Refusal(f"{project.trunk} is unchanged: {failure.cause}", failure.hint) from None
