"""Starts a workflow: first every check that can refuse, then the changes."""

from __future__ import annotations

import itertools
import json
import os
import shlex
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from smithgit import config
from smithgit.artifacts import SPECS
from smithgit.artifacts.model import MAX_BYTES
from smithgit.git import history, refs, siblings, sparse, worktree
from smithgit.git.checkout import HEADS, Checkout
from smithgit.git.program import GitError
from smithgit.git.refs import Swap
from smithgit.model.marker import WITHOUT_SPEC, Marker, WorkflowKind, WorkflowState
from smithgit.secrets.names import is_secret_path
from smithgit.secrets.redact import redact
from smithgit.steps import epics, origins, resume, set_aside, texts
from smithgit.support import files, times
from smithgit.support.errors import SmithError
from smithgit.workflow import convention, janitor, kept_commits, markers, names, survey, worktrees
from smithgit.workflow.branches import Branches
from smithgit.workflow.merge_detection import merge_state
from smithgit.workflow.phases import STAGES
from smithgit.workflow.survey import Workflow

MAX_REQUEST = 20_000  # characters
OTHER_NAME = "choose another name with --name"


class StartRequest(NamedTuple):
    title: str | None  # with ``here``, the branch may supply this and the kind
    kind: WorkflowKind | None = None
    name: str | None = None
    quick: bool = False
    here: bool = False
    worktree: bool = False
    start: str | None = None
    into: str | None = None
    child: str | None = None
    tasks_size: str | None = None
    scratch: bool = False
    body: str | None = None
    issue: int | None = None


class StartPlan(NamedTuple):
    marker: Marker
    create_branch: bool
    worktree: str | None
    replaces: Workflow | None  # a merged or gone workflow that still holds the name
    resumed: bool = False
    stacked_on: str | None = None  # an unmerged branch whose commits it starts from
    retires: str | None = None  # the new name for a cancelled workflow's branch that has its name


def plan(checkout: Checkout, request: StartRequest) -> StartPlan:
    """Decide what to create, without changing anything. The caller holds the clone's lock."""
    in_worktree = request.worktree or request.scratch or request.kind == WorkflowKind.PROTOTYPE
    if request.here and (in_worktree or request.name or request.start):
        raise SmithError(
            "--here adopts the current branch as it is",
            "leave out --name, --from, --worktree, --scratch and --kind prototype",
        )
    # Adopting the branch is how a person lets an agent resolve the conflicts on it.
    if not (in_worktree or request.here) and (operation := checkout.operation()):
        raise SmithError(f"a {operation} is in progress", "conclude it first, or add --worktree")
    branches = Branches(checkout)
    current = survey.on_branch(branches, checkout.branch())
    if request.child:
        epics.require_ready(checkout, current, request.child)
        # A child is merged on its own, so it starts from the epic's target and its merged siblings.
        request = request._replace(into=current and current.marker.target)
    trunk = _trunk(branches, request, current)
    target = _target(branches, request, current, trunk)
    retires = None

    if request.here:
        branch, replaces = _adoptable(checkout, target, current), current
        base = adopted_base(branches, branch, target)
        tip = branches.local(branch)
        found = _resumable(checkout, request, branch, base, tip)
        title = _title(request, found)
    else:
        found, title = None, _title(request, None)
        wanted = names.slug(title) if request.name is None else request.name
        branch = origins.past_cancelled(branches, wanted) if request.name is None else wanted
        retires = origins.retired_name(branches, branch)
        replaces = _claimable(branches, branch, target, is_free=bool(retires))
        on_cancelled = bool(retires or branch != wanted) and checkout.branch() in (wanted, branch)
        afresh = _is_hotfix(request, current) or on_cancelled
        base = tip = _start_point(branches, request, target, current, afresh)

    if not base and (in_worktree or request.kind == WorkflowKind.EPIC):
        needy = "a worktree" if in_worktree else "an epic, whose children branch off the trunk,"
        subject = shlex.quote(convention.of(checkout).subject("Begin", "chore"))
        hint = f"run: git commit --allow-empty -m {subject}"
        raise SmithError(f"{needy} needs a first commit", hint)
    worktree = _worktree_path(checkout, branch, request.scratch) if in_worktree else None
    spec_dir = (found and found.spec_dir) or fresh_spec_dir(checkout, branch, base)
    kind = request.kind or (found.kind if found else WorkflowKind.FEATURE)
    marker = Marker(
        markers.new_id(), branch, title, kind, target, spec_dir, times.stamp(), base
    )._replace(tip=tip if tip != base else None, quick=request.quick)
    if found:
        marker = marker._replace(approvals=found.approvals, outdated=found.outdated)
    inherited = bool(request.child and current and current.marker.implied_target)
    marker = marker._replace(implied_target=inherited or target != trunk)
    marker = marker._replace(tasks_size=request.tasks_size, child=request.child)
    marker = marker._replace(request=_request_text(request.body), issue=request.issue)
    if current and (
        request.child
        or (current.marker.kind, request.kind) == (WorkflowKind.DEBUG, WorkflowKind.BUGFIX)
    ):
        marker = marker._replace(parent=current.marker.id)
    is_apart = _is_hotfix(request, current) or base != checkout.head()
    leaves = base and is_apart and not (in_worktree or request.here or request.child)
    if leaves and current and current.phase:
        marker = marker._replace(interrupts=current.marker.branch)
    below = _below(branches, marker, current)
    return StartPlan(marker, not request.here, worktree, replaces, bool(found), below, retires)


def _is_hotfix(request: StartRequest, current: Workflow | None) -> bool:
    """Whether this is a small change in the middle of other work, to be merged without it."""
    if not (current and current.phase) or request.start or request.child:
        return False
    fixes_report = (current.marker.kind, request.kind) == (WorkflowKind.DEBUG, WorkflowKind.BUGFIX)
    return request.kind in WITHOUT_SPEC and not fixes_report


def _below(branches: Branches, marker: Marker, current: Workflow | None) -> str | None:
    here, base = branches.checkout.branch(), marker.base
    if not current and here and here != marker.branch and base and base == branches.local(here):
        tips = branches.targets(marker.target)
        is_ahead = tips and not any(refs.is_ancestor(branches.checkout, base, t) for t in tips)
        return here if is_ahead else None
    if not (current and current.phase and marker.base and marker.base == current.merge_state.tip):
        return None
    is_meant = marker.parent or marker.target == current.marker.branch
    return None if is_meant else current.marker.branch


def begin(checkout: Checkout, plan: StartPlan) -> Checkout:
    """Carry out the plan, and return the worktree that the workflow is in."""
    marker = plan.marker
    skeleton = texts.skeleton(checkout, marker) if marker.kind in STAGES else None
    with set_aside.leaving(checkout, str(marker.base)) if marker.interrupts else nullcontext():
        if not marker.revision:
            marker = _record(checkout, plan)
        if plan.create_branch and marker.base:
            checkout = _enter(checkout, plan._replace(marker=marker))
        elif plan.create_branch:
            worktree.point_head(checkout.git, marker.branch)
    sparse.include(checkout, [".smith", marker.spec_dir.partition("/")[0]])
    if skeleton and not any(Path(checkout.root, marker.spec_dir).glob("*.md")):
        files.replace(f"{checkout.root}/{marker.spec_dir}/spec.md", skeleton.encode())
    return checkout


def resumable_plan(checkout: Checkout, request: StartRequest) -> StartPlan:
    """Plan a start. If the process dies before ``conclude``, the same request gets this plan."""
    if noted := files.read(_journal(checkout, request)):
        pid, branch, id, worktree = json.loads(noted)
        if files.has_ended(pid) and (marker := markers.get(checkout, branch)) and marker.id == id:
            return StartPlan(marker, not request.here, worktree, None)
    fresh = plan(checkout, request)
    facts = [os.getpid(), fresh.marker.branch, fresh.marker.id, fresh.worktree]
    files.replace(_journal(checkout, request), json.dumps(facts).encode())
    return fresh


def conclude(checkout: Checkout, request: StartRequest) -> None:
    files.remove(_journal(checkout, request))


def _journal(checkout: Checkout, request: StartRequest) -> str:
    return f"{checkout.git_dir}/smith-new-{zlib.crc32(repr(request).encode()):x}"


def _record(checkout: Checkout, plan: StartPlan) -> Marker:
    marker = plan.marker
    if plan.retires:
        refs.rename_branch(checkout.git, marker.branch, plan.retires)
    if plan.replaces:
        janitor.close(Branches(checkout), plan.replaces, plan.replaces.merge_state.state)
    marker = marker._replace(adopted=kept_commits.stamps(checkout, marker.base, marker.tip))
    reason = f"smith: start {marker.kind}"
    swaps = [markers.writing(checkout, marker, reason)]
    if plan.create_branch and marker.base:
        # First in the transaction, so that no janitor meets the marker without its branch.
        swaps.insert(0, Swap(HEADS + marker.branch, None, marker.base))
    if not refs.swap(checkout, swaps, reason):
        raise SmithError(f"the name {marker.branch} has just been taken", OTHER_NAME)
    return marker._replace(revision=swaps[-1].new)


def _target(branches: Branches, request: StartRequest, current: Workflow | None, trunk: str) -> str:
    """Choose the branch to merge into: by default, the one that the work starts from."""
    branch = branches.checkout.branch()
    if request.into or _is_hotfix(request, current):
        return trunk
    if request.here:
        return origins.forked_from(branches, branch, trunk)
    if request.start and request.start != "HEAD":
        branch = branches.plain_name(request.start)
    return origins.target_from(branches, branch, trunk)


def _trunk(branches: Branches, request: StartRequest, current: Workflow | None) -> str:
    """The branch that --into names, or else the trunk."""
    checkout = branches.checkout
    configured = config.load(checkout)["trunk"]
    named = branches.plain_name(request.into) if request.into else branches.trunk(configured)
    if named and not branches.targets(named) and (request.into or branches.commits):
        source = "--into" if request.into else f"trunk in {config.PATH}"
        if not current or current.marker.target != named:
            raise SmithError(f"there is no branch {named}", f"fetch it, or correct {source}")
    # Where no name marks the trunk, work goes back to the branch that it started from.
    target = named or (current.marker.target if current else checkout.branch())
    if not target:
        raise SmithError("no branch looks like the trunk", f"set trunk in {config.PATH}")
    return target


def _adoptable(checkout: Checkout, target: str, current: Workflow | None) -> str:
    branch = checkout.branch()
    if not branch or branch == target:
        what = f"{branch}, which is where work is merged" if branch else "a detached HEAD"
        raise SmithError(f"--here cannot adopt {what}", "leave it out to start a new branch")
    if current and current.merge_state.state == WorkflowState.ACTIVE:
        raise SmithError(f"{branch} already has a workflow", "see: git smith status")
    return branch


def _resumable(
    checkout: Checkout, request: StartRequest, branch: str, base: str | None, tip: str | None
) -> resume.Recovered | None:
    """Recover the branch's workflow, except for a bugfix or a chore, which has no spec."""
    if request.title and request.kind in WITHOUT_SPEC:
        return None
    return resume.recover(checkout, branch, base, tip)


def _title(request: StartRequest, found: resume.Recovered | None) -> str:
    if request.title is not None:
        return names.clean_title(request.title)
    if found:
        return names.clean_title(found.title)
    if request.here:
        adopt = 'to adopt it, run: git smith new "TITLE" --here'
        raise SmithError("this branch has no workflow to resume", adopt)
    raise SmithError("TITLE is missing", "see: git smith new -h")


def _request_text(body: str | None) -> str | None:
    """Prepare the request for the marker, which may be pushed."""
    if body and len(body) > MAX_REQUEST:
        cause = f"the request has more than {MAX_REQUEST:,} characters"
        raise SmithError(cause, "shorten it, and name a file that holds the rest")
    return redact((body or "").encode(errors="replace").decode()).strip() or None


def read_plan(path: str) -> str:
    """Read a plan, which is then shown to the agent and committed."""
    if is_secret_path(os.path.realpath(path)):
        raise SmithError(f"{path} may hold secrets", "give --from-plan the path of a plan")
    if not os.path.isfile(path):
        raise SmithError(f"{path} is not a file", "give --from-plan the path of a plan")
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if content[MAX_BYTES:] or b"\0" in content or not content.strip():
        raise SmithError(f"{path} holds no plan", "give a text file of at most 1 MB")
    return redact(texts.decoded(content))


def keep_plan(checkout: Checkout, marker: Marker, text: str) -> None:
    """Write a plan into the spec folder, unless the branch has brought one along."""
    path = f"{checkout.root}/{marker.spec_dir}/plan.md"
    if not os.path.lexists(path):
        files.replace(path, text.encode())


def adopted_base(branches: Branches, branch: str, target: str) -> str | None:
    """Where the branch left the target, or its tip if all that it has is merged already."""
    tip, targets = branches.local(branch), branches.targets(target)
    if not tip or not targets or merge_state.without_marker(branches, branch, target).into:
        return tip
    return history.merge_base(branches.checkout.git, tip, *targets) or tip


def _claimable(branches: Branches, branch: str, target: str, is_free: bool) -> Workflow | None:
    """Refuse a name that is in use. Returns the finished workflow whose marker still has it."""
    names.check(branches.checkout, branch)
    # The full survey also moves a marker whose branch has been renamed out of the way.
    marked = markers.get(branches.checkout, branch)
    workflows = survey.everything(branches.checkout)[1] if marked else []
    holder = next((each for each in workflows if each.marker.branch == branch), None)
    if holder and holder.merge_state.state == WorkflowState.ACTIVE:
        resume = shlex.join(["git", "switch", branch])
        raise SmithError(f"{branch} already has a workflow", f"run: {resume}, or {OTHER_NAME}")
    if branch == target or (branches.local(branch) and not is_free) or branches.copies(branch):
        raise SmithError(
            f"the branch {branch} already exists", f"{OTHER_NAME}, or switch to it and use --here"
        )
    for ref in branches.commits:
        if ref.startswith(f"{HEADS}{branch}/") or (HEADS + branch).startswith(f"{ref}/"):
            other = ref.removeprefix(HEADS)
            raise SmithError(f"git cannot hold {branch} beside the branch {other}", OTHER_NAME)
    return holder


def _start_point(
    branches: Branches, request: StartRequest, target: str, current: Workflow | None, afresh: bool
) -> str | None:
    checkout = branches.checkout
    if request.start:
        remote = branches.copies(request.start)
        if start := refs.resolve(checkout, request.start) or next(iter(remote), None):
            return start
        raise SmithError(f"{request.start!r} names no commit", "fetch it, or correct --from")
    if request.into:
        return branches.latest(target)  # from HEAD, the merge would bring the trunk along
    if afresh and (latest := branches.latest(target)):
        return latest
    branch = checkout.attached_branch()
    if not branch or branch == target or not branches.local(branch):
        return checkout.head()
    detected = (
        current.merge_state if current else merge_state.without_marker(branches, branch, target)
    )
    return detected.into or checkout.head()


def _worktree_path(checkout: Checkout, branch: str, scratch: bool) -> str:
    path = (worktrees.scratch if scratch else siblings.path)(checkout, branch)
    if os.path.lexists(path):
        raise SmithError(f"{path} already exists", f"move it away, or {OTHER_NAME}")
    return path


def fresh_spec_dir(checkout: Checkout, branch: str, base: str | None) -> str:
    """Choose a spec folder that no earlier workflow used, since its ticked tasks would count."""
    first = SPECS + branch.replace("/", "-")
    claimed = {marker.spec_dir for marker in markers.scan(checkout)[0] if marker.branch != branch}
    return next(
        folder
        for folder in itertools.chain([first], (f"{first}-{n}" for n in itertools.count(2)))
        if folder not in claimed and not (base and checkout.git.object_id(f"{base}:{folder}"))
    )


def _enter(checkout: Checkout, plan: StartPlan) -> Checkout:
    """Check the branch out. If git refuses, take the branch and the marker back."""
    marker, branch = plan.marker, plan.marker.branch
    try:
        if plan.worktree:
            return worktrees.add(checkout, plan.worktree, branch)
        worktree.switch(checkout.git, branch)
    except GitError as refusal:
        # A post-checkout hook failed after git's work, or an interrupted start got this far.
        if entered := [each for each in checkout.worktrees() if each.attached_branch() == branch]:
            return entered[0]
        made = {HEADS + branch: marker.base, markers.ref(checkout, branch): marker.revision}
        refs.swap(checkout, [Swap(ref, id, None) for ref, id in made.items()], "smith: back out")
        if plan.retires:
            refs.rename_branch(checkout.git, plan.retires, branch)
        if plan.worktree:
            raise
        raise SmithError(refusal.cause, "or leave your changes here with --worktree") from None
    return checkout
