"""`queue run`: how it scales with -j, and the runner's own cost for each ticket."""

import resource
import time

from tests.benchmarks.harness import Job, wide_repo
from tests.runs.desk import Desk

TICKETS = 24


def run(scratch):
    desk = Desk.create(wide_repo(scratch / "small", 1000), scratch / "small-desk")
    own_cost(desk, "1,000 files")
    desk.script("all", plan="sleep 1", work="sleep 1", review="sleep 1")
    (serial, _), (parallel, _) = night(desk, 1), night(desk, 8)
    ratio = f"{serial / parallel:.1f}x faster"
    row(f"{TICKETS} tickets of three 1 s nodes, -j 8", parallel, "-j 1", serial, ratio, desk, 8)

    desk = Desk.create(wide_repo(scratch / "large", 50_000), scratch / "large-desk")
    night(desk, 1, tickets=1)
    own_cost(desk, "50,000 files, worktree reused")


def own_cost(desk, size):
    """With an agent that answers at once, so its three starts are counted too."""
    wall, cpu = night(desk, 1)
    each, busy = wall / TICKETS, cpu / TICKETS
    row(f"one ticket, {size}", each, "its CPU time", busy, f"{each / busy:.2f}x", desk, 1)


def night(desk, jobs, tickets=TICKETS):
    """The milliseconds that a night takes, on the clock and of the CPU."""
    ids = enqueue(desk, tickets)
    before, started = cpu_seconds(), time.perf_counter()
    desk.repo.smith("queue", "run", "-j", jobs).check()
    spent = (time.perf_counter() - started) * 1000, (cpu_seconds() - before) * 1000
    assert set(desk.states(*ids)) == {"waiting"}
    return spent


def enqueue(desk, tickets):
    first = len(desk.calls())
    return [desk.add(f"t{first + number}") for number in range(tickets)]


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def row(name, ours, against, theirs, ratio, desk, jobs):
    command = ["git", "smith", "queue", "run", "-j", str(jobs)]
    peak = Job(name, command, before=lambda: enqueue(desk, jobs)).peak_megabytes(desk.repo)
    print(f"| {name} | {ours:.1f} | {against} | {theirs:.1f} | {ratio} | {peak:.0f} |", flush=True)
