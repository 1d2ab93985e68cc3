"""Removes smithgit from every project, the schedule and the user's clients. Records stay."""

import shutil
from typing import NamedTuple

from smithgit.git import siblings
from smithgit.git.checkout import Checkout, rooted_at
from smithgit.model.marker import WorkflowState
from smithgit.model.ticket import UNSYNCED
from smithgit.setup import clone, dashboard_address, registry, user
from smithgit.setup.nightly import schedule
from smithgit.support.errors import SmithError
from smithgit.tickets import store
from smithgit.workflow import survey


class Unsynced(NamedTuple):
    project: str
    name: str
    state: str


class RemovalResult(NamedTuple):
    changed: list[str]
    kept: dict[str, str]
    problems: list[str]


def projects(here: Checkout | None) -> list[Checkout]:
    """Each initialised clone that is known, once."""
    roots = [*registry.projects(), *schedule.load().projects]
    found = map(rooted_at, roots)
    clones = {each.common_dir: each for each in filter(None, [here, *found]) if each.initialised}
    return list(clones.values())


def unsynced(checkout: Checkout) -> list[Unsynced]:
    """The runs and workflows whose work is not in the trunk."""
    try:
        tickets, workflows = store.scan(checkout)[0], survey.everything(checkout)[1]
    except SmithError as error:
        return [Unsynced(checkout.root, error.cause, "unknown")]
    active = [
        each.marker.branch for each in workflows if each.merge_state.state == WorkflowState.ACTIVE
    ]
    runs = [each for each in tickets if each.state in UNSYNCED or each.branch in active]
    owned = {each.branch for each in runs}
    work: list[tuple[str, str]] = [(f"{each.id} {each.title}", each.state) for each in runs]
    work += [(branch, "active") for branch in active if branch not in owned]
    return [Unsynced(checkout.root, name, state) for name, state in work]


def lost() -> list[str]:
    """Where `init` ran in a clone that has since been moved or deleted."""
    return [root for root in registry.ever_added() if not rooted_at(root)]


def run_folders(clones: list[Checkout]) -> list[str]:
    """The folders of their runs' worktrees. They stay, since one may hold uncommitted work."""
    return [str(folder) for folder in map(siblings.pool, clones) if any(folder.glob("*"))]


def leave(clones: list[Checkout]) -> RemovalResult:
    """Uninstalls everywhere. A project that fails stays registered, and the others continue."""
    user.removal()
    dashboard_address.stop()
    changed, problems = [], []
    for root in schedule.load().projects:
        schedule.remove(root)
    for checkout in clones:
        try:
            clone.remove(checkout)
            changed.append(checkout.root)
        except SmithError as error:
            problems.append(f"{checkout.root}: {error}")
    if not problems:
        shutil.rmtree(registry.folder() / "projects", ignore_errors=True)
    schedule.delete_logs()
    removed, kept = user.uninstall()
    return RemovalResult(changed + removed, kept, problems)
