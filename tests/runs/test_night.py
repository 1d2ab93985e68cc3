"""From the go to the inbox."""

import dataclasses
import shutil

import pytest

from smithgit import agents
from smithgit.git import refs
from smithgit.runs import limits
from smithgit.support.errors import Refusal
from smithgit.tickets import assets, operations
from smithgit.tickets.operations import TicketDraft
from smithgit.workflow import janitor, markers
from tests.runs.desk import OPERATOR

TWO_TASKS = """cat >"$SMITH_SPEC_DIR/tasks.md" <<'END'
- [x] T001 Write the file (FR-001)
  - Verify: `test -s one.txt`
- [ ] T002 [VERIFY] Look at it (FR-001) (depends on T001)
END"""


def test_a_ticket_goes_from_the_queue_to_the_trunk_by_commands(desk, home):
    repo = desk.repo
    repo.git("rm", "--quiet", ".smith/config.yaml")
    trunk = repo.commit({})
    repo.smith("init").check()
    repo.write({".smith/config.yaml": desk.config(checks=["touch litter"]), "notes": "mine"})
    (home / ".gitconfig").write_text("")
    desk.script("one", plan=TWO_TASKS)
    untouched = repo.git("status", "--porcelain", "-uall")
    id = repo.ask("queue", "add", "one", "--body", "the body", "--note", "private", "--go")["id"]

    assert "review" in repo.smith("queue", "run", "-j", "2").check().err
    (listed,) = repo.ask("queue", "list")
    assert listed["state"] == "waiting" and desk.changed(id) == ["one.txt"]
    assert desk.calls() == ["one.plan.1", "one.review.1", "one.work.1", "one.work.2"]
    prompts = "".join(map(desk.prompt, desk.calls()))
    assert "the body" in prompts and "private" not in prompts and "git smith" not in prompts
    assert markers.get(repo.checkout, listed["branch"]).run == desk.ticket(id).run.id
    page = repo.smith("inbox").check().out
    for fact in ("AC-1 met", "it is in one.txt", "touch litter", "one.txt | 1 +", "cost unknown"):
        assert fact in page

    assert repo.smith("approve", id, "--commit", trunk).status == 1
    assert repo.ask("approve", id, "--commit", listed["branch"])["state"] == "landed"
    assert (repo.git("rev-parse", "main"), repo.git("status", "--porcelain", "-uall")) == (
        trunk,
        untouched,
    )
    repo.ask("sync")
    assert desk.states(id) == ["done"] and repo.read("one.txt") == "one\n"
    assert repo.git("status", "--porcelain", "-uall") == untouched
    why = repo.ask("why", "one.txt:1")
    assert (why["workflow"], why["task"], why["requirements"]) == (
        listed["branch"],
        "T001",
        ["FR-001"],
    )
    repo.smith("verify", f"{trunk}..main").check()
    assert repo.ask("list") == []


def test_failed_checks_and_objections_reach_the_worker(desk):
    desk.configure(checks=["! grep -H wrong *.txt"])
    work = '[ $n = 1 ] && echo wrong >one.txt || echo "right $n" >one.txt'
    id = desk.add("one", work=work, review='[ $n != 1 ] || grade false "no edge case"')
    desk.run()
    assert desk.states(id) == ["waiting"] and desk.show(id, "one.txt") == "right 3"
    assert "one.txt:wrong" in desk.prompt("one.work.2")
    assert "no edge case" in desk.prompt("one.work.3")
    assert "+right 3" in desk.prompt("one.review.2")


@pytest.mark.parametrize(
    ("node", "commands", "outcome"),
    [
        ("plan", 'rm "$SMITH_SPEC_DIR"/*', "spec.md is not written"),
        ("work", "rm one.txt", "T001 changed nothing"),
        ("work", "exit 3", "exited with status 3"),
        ("plan", "sleep 60", "did not finish within 5 s"),
        ("work", "sleep 60", "did not finish within 5 s"),
        ("review", 'echo "{oops" >"$SMITH_RESULT"', "not JSON"),
        ("review", """echo '{"items": []}' >"$SMITH_RESULT" """, "grades nothing"),
        ("review", "grade false missing", "the review objects"),
    ],
)
def test_a_failed_run_says_why_and_can_be_continued(desk, node, commands, outcome):
    step = {"time": "5s" if "sleep" in commands else "1m"}
    desk.configure(limits={"run": {"attempts": 1}, "step": step})
    id = desk.add("one", **{node: commands})
    desk.run()
    assert desk.states(id) == ["failed"] and outcome in desk.ticket(id).outcome
    desk.script("one", **{node: ""})
    desk.configure()
    desk.retry(id)
    desk.run()
    assert desk.states(id) == ["waiting"]
    assert ("one.plan.2" in desk.calls()) == (node == "plan")


def test_a_failed_run_keeps_its_files_until_it_is_given_up(desk):
    one = desk.add("one", work="echo half >half.txt; exit 1")
    two = desk.add("two")
    desk.run()
    folder = desk.entry(one).worktree
    assert desk.states(one, two) == ["failed", "waiting"] and desk.changed(two) == ["two.txt"]
    assert desk.repo.read(f"{folder}/half.txt") == "half\n" and "one.work.3" in desk.calls()
    desk.script("one", work="")
    desk.retry(one, fresh=True)
    desk.run()
    assert desk.changed(one) == ["one.txt"] and len(desk.repo.ask("list")) == 2


def test_a_check_that_cannot_run_stops_the_night_once(desk):
    desk.configure(checks=["./missing"])
    ids = desk.add("one"), desk.add("two")
    done = desk.repo.smith("queue", "run", "-j", "2")
    assert done.status == 1 and done.err.count("a check cannot run") == 1
    assert desk.states(*ids) == ["ready"] * 2 and not desk.calls()


def test_checks_apply_by_path(desk):
    desk.configure(checks=[{"run": "test ! -e one.txt", "paths": ["web/**"]}, "true"])
    id = desk.add("one")
    desk.run()
    assert [check["run"] for check in desk.entry(id).checks] == ["true"]


def test_a_pause_costs_no_attempt_and_a_failed_login_ends_the_night(desk, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_PAUSE", 0.01)
    desk.configure(limits={"run": {"attempts": 1}})
    ids = [desk.add("one", plan="[ $n -gt 3 ] || exit 75")]
    ids += [desk.add("two", ids[:1], work="exit 77"), desk.add("three", ids[:1])]
    assert "cannot log in" in str(desk.run().halt)
    assert desk.states(*ids[:2]) == ["waiting", "ready"]


def test_the_night_has_limits_too(desk):
    desk.configure(limits={"night": {"attempts": 2}})
    desk.script("all", plan="exit 1")
    ids = desk.add("one"), desk.add("two")
    assert "limits.night.attempts" in str(desk.run().halt)
    assert desk.states(*ids) == ["ready"] * 2 and len(desk.calls()) == 2


@pytest.mark.parametrize(("scope", "state"), [("run", "failed"), ("night", "ready")])
def test_cost_is_counted_and_limited(desk, monkeypatch, scope, state):
    ask = agents.ask
    monkeypatch.setattr(agents, "ask", lambda *job: dataclasses.replace(ask(*job), cost=0.75))
    desk.configure(limits={scope: {"cost": "$1"}})
    id = desk.add("one")
    halt = desk.run().halt
    assert desk.states(id) == [state] and desk.entry(id).cost == 1.5
    assert f"limits.{scope}.cost" in str(halt or desk.ticket(id).outcome)


def test_edits_in_a_failed_run_are_taken_up(desk):
    id = desk.add("one", review="exit 1")
    desk.run()
    desk.repo.write({f"{desk.entry(id).worktree}/mine.txt": "by hand"})
    desk.script("one", review="")
    desk.retry(id)
    desk.run()
    assert desk.changed(id) == ["mine.txt", "one.txt"]


def test_edits_in_a_failed_run_outlive_a_crash_of_its_retry(desk):
    id = desk.add("one", work="exit 1")
    desk.run()
    desk.repo.write({f"{desk.entry(id).worktree}/mine.txt": "by hand"})
    desk.script("one", work="[ $n != 4 ] || kill -9 $(ps -o ppid= -p $PPID)")
    desk.retry(id)
    desk.repo.smith("queue", "run")
    assert desk.states(id) == ["running"]
    desk.run()
    assert desk.changed(id) == ["mine.txt", "one.txt"]


def test_read_only_folders_do_not_spoil_a_worktree(desk):
    desk.configure(checks=["mkdir -p made/deep && touch made/deep/file && chmod -R a-w made"])
    id = desk.add("one")
    desk.run()
    assert desk.changed(id) == ["one.txt"] and desk.approve(id) == "landed"


def test_without_an_agent_or_a_sandbox_nothing_starts(desk, monkeypatch):
    id = desk.add("one")
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name != "sh" else which(name))
    with pytest.raises(Refusal, match="need a sandbox"):
        desk.run()
    desk.configure(agent={"command": ["no-such-agent"]})
    with pytest.raises(Refusal, match="not installed"):
        desk.run()
    assert desk.states(id) == ["ready"]


def test_a_dependency_cycle_is_told_and_the_rest_runs(desk):
    one = desk.add("one")
    two, three = desk.add("two", [one]), desk.add("three")
    operations.store.update(desk.repo.checkout, one, "Merge", lambda t: t._replace(after=(two,)))
    held = desk.run().held
    assert held.keys() == {one, two} and "cycle" in held[one]
    assert desk.states(one, two, three) == ["ready", "ready", "waiting"]


def test_a_run_reads_its_reference_and_changes_its_target(desk, tmp_path):
    desk.repo.write({tmp_path / "guide/a.txt": "guide\n", tmp_path / "site/b.txt": "site\n"})
    checkout = desk.repo.checkout
    guide, site = (assets.add(checkout, tmp_path / name, name).asset for name in ("guide", "site"))
    work = """rm one.txt; place=$(echo "$prompt" | sed -n 's/^- \\(.*\\) is a reference.*/\\1/p')
    cat "$place/a.txt" >>.smith-target/b.txt"""
    id = desk.add("one", draft=TicketDraft(references=[guide.id], target=site.id), work=work)
    desk.run()
    assert "+guide" in desk.prompt("one.review.1") and desk.changed(id) == []
    desk.approve(id)
    assert len(assets.get(checkout, site.id).versions) == 1
    desk.sync()
    latest = assets.get(checkout, site.id).latest
    assert desk.repo.git("show", f"{latest.tree}:b.txt") == "site\nguide"


def test_a_comment_during_the_run_is_kept_and_read(desk):
    id = desk.add("one")
    operations.comment(desk.repo.checkout, OPERATOR, id, "use tabs")
    desk.script("one", review=f"git smith queue comment {id} 'a late word'")
    desk.run()
    assert desk.states(id) == ["waiting"] and len(desk.ticket(id).comments) == 2
    assert "use tabs" in desk.prompt("one.work.1")


def test_a_sweep_between_any_two_refs_of_a_start_leaves_the_run_alone(desk, monkeypatch):
    swap, swept = refs.swap, []

    def one_ref_at_a_time(checkout, swaps, reason):
        if swept or reason != "Start":
            return swap(checkout, swaps, reason)
        for each in swaps:
            assert swap(checkout, [each], reason)
            swept.append(janitor.sweep(checkout)[0])
        return True

    monkeypatch.setattr(refs, "swap", one_ref_at_a_time)
    id = desk.add("one")
    desk.run()
    assert swept == [[], [], []] and desk.states(id) == ["waiting"]
