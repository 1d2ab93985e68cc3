"""Eight clones drain 100 tickets through one bare remote, and two are killed on the way."""

import json
import time

from smithgit.tickets import store
from tests.runs.desk import Desk
from tests.sharing.hub import Hub, pull, push, start_worker
from tests.support import Repo

WAIT = 2.5  # seconds at each of a ticket's three nodes
LEASE = "30s"


def run(scratch):
    alone = drain(scratch / "one", clones=1, tickets=4, kills=[])
    together = drain(scratch / "eight", clones=8, tickets=100, kills=[1 / 3, 2 / 3])
    name = "a ticket, 8 clones of which 2 are killed"
    print(f"| {name} | {together:.0f} | 1 clone | {alone:.0f} | {alone / together:.1f}x faster | |")


def drain(folder, clones, tickets, kills):
    """Milliseconds for each ticket. ``kills`` say when, as shares of the agent's calls."""
    repo = Repo.create(folder / "operator")
    desk = Desk.create(repo, folder / "desk")
    desk.configure(limits={"lease": {"time": LEASE}})
    desk.script("all", **dict.fromkeys(("plan", "work", "review"), f"sleep {WAIT}"))
    hub = Hub.create(repo, folder)
    ids = [desk.add(f"t{number}") for number in range(tickets)]
    push(repo)
    workers = [hub.clone(f"worker{number}") for number in range(clones)]
    for worker in workers:
        worker.ask("queue", "join")

    started = time.perf_counter()
    processes = [start_worker(worker) for worker in workers]
    for share in kills:
        while len(desk.calls()) < share * 3 * tickets:
            assert processes[-1].poll() is None
            time.sleep(0.5)
        killed = processes.pop()
        killed.kill()
        killed.communicate()
    outputs = [json.loads(process.communicate()[0]) for process in processes]
    elapsed = time.perf_counter() - started

    assert all("error" not in output for output in outputs), outputs
    pull(repo)
    assert desk.states(*ids) == ["waiting"] * tickets
    pull(reader := hub.clone("reader"))
    for id in ids:
        states = [ticket.state for *_, ticket in store.history(reader.checkout, id)]
        assert states.count("waiting") == 1
    assert (len(hub.refs("markers")), hub.refs("leases")) == (tickets, [])
    return elapsed * 1000 / tickets
