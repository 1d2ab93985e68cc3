"""Work in progress: a branch becomes a workflow, and a spec with no branch becomes a ticket.

Spec folders stay where they are, since every command reads them there.
"""

from __future__ import annotations

import posixpath
import shlex
from functools import partial
from pathlib import Path

from smithgit import clock
from smithgit.errors import Refusal
from smithgit.git import refs
from smithgit.git.checkout import HEADS, Checkout
from smithgit.importing import pages, tickets
from smithgit.importing.pages import Page
from smithgit.importing.plan import VAULT, Plan, Unreadable, derived_id
from smithgit.steps import start
from smithgit.steps.trace import resume
from smithgit.tickets.model import Ticket
from smithgit.workflow import SPECS, credit, markers, merges, names
from smithgit.workflow.artifacts import discover, order
from smithgit.workflow.artifacts.read import read_folder
from smithgit.workflow.branches import USUAL_TRUNKS, Branches
from smithgit.workflow.markers import Marker

KINDS = {
    "new": "feature",
    "build": "feature",
    "queue": "feature",
    "bugfix": "bugfix",
    "debug": "debug",
}


def survey(plan: Plan, trunk: str | None, queued: set[str]) -> None:
    branches = Branches(plan.checkout)
    opened = markers.scan(plan.checkout)[0]
    marked = _smith_markers(plan, branches, trunk)
    folders = {each.spec_dir for each in opened}
    local = {ref.removeprefix(HEADS) for ref in branches.commits if ref.startswith(HEADS)}
    drafts, found = _drafts(plan.checkout), []
    candidates = (local - {trunk, *USUAL_TRUNKS}) | marked.keys() if trunk else set()
    for branch in sorted(candidates):
        path, page = marked.get(branch, (plan.root / branch, Page("")))
        if any(each.branch == branch for each in opened):
            plan.present += bool(page) or any(each.id == _id(branch) for each in opened)
            continue
        with plan.trying(path):
            if marker := _marker(branches, branch, str(trunk), page, drafts.get(branch)):
                found.append((path if page else plan.root / marker.spec_dir, marker))
    # A branch that is stacked on another holds its spec too, so the spec's namesake comes first.
    for path, marker in sorted(found, key=lambda pair: not _is_namesake(pair[1])):
        if marker.spec_dir in folders:
            plan.leave(path, f"{marker.branch} works on a spec that another workflow has")
            continue
        folders.add(marker.spec_dir)
        title = f"{marker.title} ({marker.kind} on {marker.branch})"
        plan.add("workflow", marker.id, title, path, partial(_write, plan.checkout, marker))
    folders |= {each.spec_dir for each in markers.scan_archive(plan.checkout)[0]} | queued
    for path in discover.discover(plan.root):
        if path.is_relative_to(plan.root) and plan.source(path) not in folders:
            with plan.trying(path):
                _unfinished(plan, path, local)


def _smith_markers(
    plan: Plan, branches: Branches, trunk: str | None
) -> dict[str, tuple[Path, Page]]:
    found = {}
    for path in plan.files(plan.root / VAULT / "active-workflows", "[!.]*.y*ml"):
        with plan.trying(path):
            page = Page(plan.text(path))
            branch = branches.plain_name(page.text("branch") or path.stem)
            if not page:
                raise Unreadable("it is empty")
            if _command(page) not in ("", *KINDS):
                raise Unreadable(f"{page.text('workflow')} is upkeep, which needs no workflow")
            if not trunk or branch == trunk:
                raise Unreadable('a workflow needs its own branch; run: git smith new "TITLE"')
            if not (branches.local(branch) or branches.copies(branch)):
                raise Unreadable(f"there is no branch {branch}")
            found[branch] = path, page
    return found


def _marker(
    branches: Branches, branch: str, trunk: str, page: Page, draft: str | None
) -> Marker | None:
    """For a branch that Smith has marked, or that works on another tool's spec."""
    checkout = branches.checkout
    tip = branches.local(branch) or branches.copies(branch)[0]
    base = start.adopted_base(branches, branch, trunk) or checkout.git.maybe(
        "merge-base", tip, *branches.targets(trunk)
    )
    if merges.fate_without_marker(branches, branch, trunk).state == "merged":
        if page:
            raise Unreadable(f"{branch} is merged already")
        return None
    kind = KINDS.get(_command(page))
    found = None if kind in ("bugfix", "debug") else resume.recover(checkout, branch, base, tip)
    spec_dir = (found and found.spec_dir) or draft
    if not page and not (spec_dir and _is_foreign(checkout, tip, spec_dir)):
        return None
    title = found.title if found else page.text("feature").replace("-", " ")
    started = pages.moment(page.text("started"))
    return Marker(
        _id(branch),
        branch,
        names.clean_title(pages.clipped(title.strip() or branch, names.MAX_TITLE)),
        kind or (found.kind if found else "feature"),
        trunk,
        spec_dir or start.fresh_spec_dir(checkout, branch, base),
        started.isoformat().replace("+00:00", "Z") if started else clock.stamp(),
        base,
        tip if tip != base else None,
    )


def _drafts(checkout: Checkout) -> dict[str, str]:
    """For each branch that is checked out, the folder of its name that is not committed yet."""
    found = {}
    for worktree in checkout.worktrees():
        branch = worktree.branch() or ""
        for folder in discover.discover(Path(worktree.root)):
            path = worktree.relative(str(folder))
            is_namesake = folder.name == posixpath.basename(branch)
            if is_namesake and worktree.git.maybe("cat-file", "-e", f"HEAD:{path}") is None:
                found[branch] = path
    return found


def _unfinished(plan: Plan, path: Path, taken: set[str]) -> None:
    spec_dir, contents = plan.source(path), discover.load(path)
    is_native = spec_dir.startswith(SPECS)
    folder = read_folder(contents, native=is_native)
    if is_native and folder.dialect == "smithgit":
        return
    texts = {name: plan.text(path / name) for name in contents}
    stated = Page(texts.get(folder.names["spec"], "")).word("status")
    status, is_begun = stated.partition("-")[0], stated.startswith("in-progress")
    left = len(order.remaining(folder.tasks))
    is_closed = status in (*tickets.ENDINGS, "implemented") and status not in ("failed", "blocked")
    if is_closed or (path / "release.md").exists() or (folder.tasks and not left):
        return
    progress = f"{left} of {len(folder.tasks)} tasks are left" if left else "It has no tasks yet"
    branch = f"resume/{path.name}" if path.name in taken else path.name
    resuming = f"{shlex.join(['git', 'switch', '-c', branch])} && git smith new --here"
    body = f"{progress}. To take it up, commit the folder and run:\n\n    {resuming}"
    title = resume.unlabelled(folder.title) or path.name
    state = "todo" if left or is_begun else "idea"
    tickets.offer(plan, path, Ticket(derived_id("t", "spec", spec_dir), title, body, state))


def _write(checkout: Checkout, marker: Marker) -> None:
    swap = markers.writing(checkout, marker, "Import", keep=[marker.base, marker.tip])
    if not refs.swap(checkout, [swap], "smith: import"):
        raise Refusal(f"{marker.branch} already has a workflow", "see: git smith list")


def _is_foreign(checkout: Checkout, tip: str, spec_dir: str) -> bool:
    return (
        not spec_dir.startswith(SPECS)
        or credit.folder_at(checkout, tip, spec_dir).dialect != "smithgit"
    )


def _is_namesake(marker: Marker) -> bool:
    return posixpath.basename(marker.spec_dir) == posixpath.basename(marker.branch)


def _command(page: Page) -> str:
    return page.word("workflow").removeprefix("smith-")


def _id(branch: str) -> str:
    return derived_id("w", branch)
