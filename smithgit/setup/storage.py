"""Measures the disk space that each kind of smithgit data uses, and gives its limit."""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from smithgit import config
from smithgit.git import objects, siblings
from smithgit.git.checkout import Checkout
from smithgit.setup import registry
from smithgit.support import cache, crash
from smithgit.support.wording import counted
from smithgit.undo import expiry


class DiskUsage(NamedTuple):
    name: str
    bytes: int
    limit: str


def measure(checkout: Checkout, idle_worktrees: int) -> list[DiskUsage]:
    state = Path(checkout.local_dir)
    try:
        settings = config.load(checkout)
    except config.ConfigError:
        settings = config.parse(b"")  # a finding of its own
    roots = [Path(each.root) for each in checkout.worktrees()[1:]]
    snapshots = (
        f"{expiry.MAX_AGE_DAYS} days, {expiry.MAX_ENTRIES} entries "
        f"and {expiry.MAX_STORE_BYTES >> 20} MB for each worktree"
    )
    age = "" if settings["vault.days"] is None else f"{settings['vault.days']} days and "
    logs = f"{age}{settings['vault.megabytes']} MB"
    days = settings["records.days"]
    scratch = f"{days} days, once reported and left alone" if days else "for ever"
    caches = [state / "cache", state / "events"]
    caches += Path(checkout.common_dir).glob("worktrees/*/smith/cache")
    pooled = [root for root in roots if (state / "pool" / root.name).exists()]
    return [
        DiskUsage("snapshots", _size([state / "undo"]), snapshots),
        DiskUsage("logs", _size([state / "sessions", state / "runs"]), logs),
        DiskUsage(
            "nightly logs", _size([registry.folder() / "logs"]), "two nights for each project"
        ),
        DiskUsage("caches", _size(caches), f"{cache.MAX_AGE_DAYS} days; safe to delete"),
        DiskUsage("index", _size([state / "index"]), "follows the project's size; safe to delete"),
        DiskUsage("run worktrees", _size(pooled), f"{idle_worktrees} idle ones"),
        DiskUsage("side chats", _size([siblings.chats(checkout)]), scratch),
        DiskUsage(
            "crash reports", _size(map(Path, crash.reports())), f"the last {crash.MAX_REPORTS}"
        ),
        DiskUsage("records", _records(checkout), _record_limits(settings)),
    ]


def _record_limits(settings: config.Config) -> str:
    days, workflows = settings["records.days"], settings["records.workflows"]
    ended = f"ended ones for {counted(days, 'day')}" if days else "ended ones for ever"
    archived = counted(workflows, "archived workflow") if workflows else "all archived workflows"
    return f"{ended}, and {archived}"


def _size(folders: Iterable[Path]) -> int:
    if not (present := [folder for folder in folders if folder.exists()]):
        return 0
    done = subprocess.run(["du", "-skc", *present], capture_output=True, check=False)
    return int(done.stdout.splitlines()[-1].split()[0]) * 1024


def _records(checkout: Checkout) -> int:
    """Measures the records' own objects. Counting the project commits they keep is too slow."""
    return objects.disk_usage(checkout.git, "refs/smith", without="refs/smith/landed")
