"""Sets smithgit up in a clone, and removes it. Either can be interrupted and run again."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smithgit import clients, config
from smithgit.gate.rule import own_files, own_folders
from smithgit.git import siblings, sparse
from smithgit.git.checkout import Checkout
from smithgit.setup import edits, hook_launcher, presets, project, registry
from smithgit.setup.clients import project_settings, resident
from smithgit.setup.commit_hooks import git_hooks, lefthook
from smithgit.setup.edits import Edit
from smithgit.support import files, lock
from smithgit.support.errors import SmithError

UNDOING = (git_hooks.plan_removal, lefthook.plan_removal, project.withdrawing)


def initialise(checkout: Checkout, as_resident: bool | None = None) -> list[str]:
    """Installs the hooks and drafts the project's files. Returns the paths that changed.

    Unless ``as_resident`` is given, the gate keeps its mode.
    """
    state, main = Path(checkout.local_dir), checkout.worktrees()[0]
    hook_clients = project_settings.clients()
    if as_resident is None:
        as_resident = any(project_settings.is_resident(client, checkout) for client in hook_clients)
    with _changing_files(checkout):
        config.load(checkout)
        planned = [
            *edits.writing(state / "run", Path(files.bundled("git-hooks"), "run").read_bytes()),
            *edits.writing(state / "hook", hook_launcher.script()),
            *(
                edit
                for each in hook_clients
                for edit in project_settings.plan_install(each, checkout, as_resident)
            ),
            *project.drafting(checkout),
        ]
        # The server is added before its hooks and removed after them: without it they block.
        if as_resident:
            for client in hook_clients:
                resident.register(client, main)
            planned += edits.writing(resident.flag(main), b"")
        else:
            planned[:0] = edits.deleting(resident.flag(main))
        edits.apply(planned)
        for client in () if as_resident else hook_clients:
            resident.unregister(client, main)
        planned += _install_git_hooks(main, checkout)
        for other in others(checkout):
            planned += _install_if_bare(other)
        registry.add(main.root)
        edits.apply(edits.writing(state / "initialised", b""))
    return _shown(checkout, planned)


def seed(checkout: Checkout, preset: str) -> tuple[list[str], list[str]]:
    """Fit a preset to the project. Returns the paths that changed, and notes on the rest."""
    with _changing_files(checkout):
        config.load(checkout)
        project_settings.require_readable(checkout)  # or `initialise` would refuse, but too late
        fitted = presets.fit(preset, Path(checkout.root))
        planned, kept = project.seeding(checkout, fitted)
        edits.apply(planned)
    notes = [f"Left out {each}" for each in fitted.left_out]
    return _shown(checkout, planned), notes + [f"Kept the project's own {each}" for each in kept]


def update(checkout: Checkout) -> tuple[list[str], list[str]]:
    """Bring the hooks and drafts up to this version. Returns what changed, and what clashes."""
    with _changing_files(checkout):
        planned, clashes = project.refreshing(checkout)
        edits.apply(planned)
    return _shown(checkout, planned) + initialise(checkout), clashes


def prepare_worktree(source_checkout: Checkout, new_checkout: Checkout) -> None:
    """Make the hooks run in a new linked worktree, where their files are not committed."""
    if source_checkout.initialised:
        with _changing_files(source_checkout):
            _install_git_hooks(source_checkout, new_checkout)
            _install_if_bare(new_checkout)


def others(checkout: Checkout) -> list[Checkout]:
    """Lists the user's other worktrees. Those of runs are left out: they bring hooks."""
    pool = str(siblings.pool(checkout))
    found = (each for each in checkout.worktrees() if each.root != checkout.root)
    return [each for each in found if not files.is_within(each.root, pool)]


def remove(checkout: Checkout) -> list[str]:
    """Undo `initialise` in every worktree. Records stay. Returns the paths that changed."""
    state = Path(checkout.local_dir)
    with _changing_files(checkout):
        project_settings.require_readable(checkout)  # fail before changing anything
        planned = edits.applied(edits.deleting(state / "initialised"))
        for worktree in checkout.worktrees():
            for client in project_settings.clients():
                planned += edits.applied(project_settings.plan_removal(client, worktree))
            for undo in UNDOING:
                planned += edits.applied(undo(worktree))
        edits.apply(project.forgetting(checkout))
        edits.apply(
            edits.Delete(state / name) for name in ("run", "hook", "off", "resident", "stop")
        )
        for client in project_settings.clients():
            resident.unregister(client, checkout.worktrees()[0])
        registry.remove(checkout.worktrees()[0].root)
    return _shown(checkout, planned)


def _install_if_bare(checkout: Checkout) -> list[Edit]:
    """Adds client hooks to a bare clone's worktree, since there is no main one to use."""
    if checkout.git_dir == checkout.common_dir or checkout.worktrees()[0].root != checkout.root:
        return []
    planned = []
    for client in project_settings.clients():
        is_resident = project_settings.is_resident(client, checkout)
        planned += edits.applied(project_settings.plan_install(client, checkout, is_resident))
    return planned


def _install_git_hooks(source: Checkout, checkout: Checkout) -> list[Edit]:
    """Installs the git hooks. Each step is planned only after the previous one is applied."""
    plans = (
        git_hooks.copying(source, checkout),
        git_hooks.plan_install(checkout),
        lefthook.plan_install(checkout),
    )
    return [edit for plan in plans for edit in edits.applied(plan)]


@contextmanager
def _changing_files(checkout: Checkout) -> Iterator[None]:
    try:
        with lock.exclusive(checkout):
            # In a sparse checkout, a draft could otherwise replace a committed file.
            own = {*own_folders(clients.every()), *own_files(clients.every())}
            if absent := sparse.left_out(checkout, *own):
                sparse.include(checkout, sorted({path.partition("/")[0] for path in absent}))
            yield
    except OSError as error:
        cause = f"cannot change {error.filename2 or error.filename}: {error.strerror}"
        raise SmithError(cause, "fix that and run the command again") from None


def _shown(checkout: Checkout, planned: list[Edit]) -> list[str]:
    """Lists the changed paths to show: relative where possible, and without our state files."""
    paths = (str(edit.path) for edit in planned)
    return [
        checkout.relative(path) if files.is_within(path, checkout.root) else path
        for path in dict.fromkeys(paths)
        if not files.is_within(path, checkout.local_dir)
    ]
