"""What the agent is told after a command, and whose changes are whose."""

import json
from pathlib import Path

import pytest

from smithgit.hooks import snapshots
from tests.clients import drive
from tests.steps.login import SPEC
from tests.support import Repo, begin
from tests.undo.helpers import listing, shell, tree, undo

APP = "src/app.py"
AUTOSTASH = "! git rebase --autostash side"


def test_a_change_that_the_gate_would_deny_is_told(repo, agent):
    repo.write({"mine": "the person's", ".smith/config.yaml": "gate: {exempt: [docs]}"})
    told = agent.run("mkdir build docs; echo x | tee src/app.py build/out docs/page")
    assert "changed src/app.py, which may not change: no workflow is active on main" in told
    assert "git smith new" in told and "git smith undo 1" in told and "mine" not in told


def test_a_deleted_ignored_file_is_told_if_no_build_makes_it(repo, agent):
    repo.write({".git/info/exclude": ".env\n*.db\n*.log\n"})
    repo.write(dict.fromkeys([".env", "dev.db", "kept.db", "run.log"], "x"))
    assert "deleted the ignored .env, dev.db, which" in agent.run("rm .env dev.db run.log")


def test_a_call_without_an_id_is_known_by_its_command(repo):
    call = {"tool_name": "Bash", "tool_use_id": None}
    repo.write({"notes": "work"})
    repo.hook("PreToolUse", **call, tool_input={"command": "make", "timeout": 1})
    repo.write({"notes": ""})
    assert "wiped" in str(repo.hook("PostToolUse", **call, tool_input={"command": "make"}))


def test_writing_over_the_specs_template_is_no_loss(repo, agent):
    begin(repo.path, "login", "feature")
    write = "echo '{}' > .specify/specs/login/spec.md"
    assert agent.run(write.format(SPEC)) == ""
    assert "wiped" in agent.run(write.format("gone"))


def test_a_broken_config_hides_no_loss(repo, agent):
    repo.write({"notes": "work"})
    told = agent.run("mkdir .smith; echo 'gate: [' > .smith/config.yaml; rm notes")
    assert "uncommitted work in notes" in told and "config has to be repaired" in told


def test_a_script_that_commits_its_edit_is_noticed(repo, agent):
    repo.write({"mine": "the person's"})
    told = agent.run("echo x > src/app.py; git add -A; git commit -qm sneak")
    assert "changed src/app.py, which" in told


@pytest.mark.parametrize(
    ("script", "wiped"),
    [
        (": > src/app.py", True),
        ("rm src/app.py", True),
        ("echo gone > src/app.py", True),
        ("git checkout -q src/app.py", True),
        ("git reset -q --hard HEAD~1", True),
        ("git stash -q; git stash drop -q", True),
        ("echo more >> src/app.py", False),
        ("mv src/app.py src/moved.py", False),
        ("rm clean", False),
    ],
)
def test_lost_work_is_told_in_an_open_phase_too(repo, agent, script, wiped):
    begin(repo.path, "fix")
    repo.commit({APP: "second\n", "clean": "x"})
    repo.write({APP: "hours of work\n"})
    told = agent.run(script)
    assert "uncommitted work in src/app.py" in told if wiped else told == ""
    undo(repo).check()
    assert repo.read(APP) == "hours of work\n"


@pytest.mark.parametrize(
    ("setup", "script"),
    [
        ("echo x > src/app.py", "git commit -qam mine"),
        ("echo x > notes", "git switch -q side"),
        ("", "git switch -q side; git switch -q main; git merge -q --no-edit side"),
        ("", "git pull -q --rebase . side"),
        ("", "git merge -q --squash side"),
        ("", "git cherry-pick side"),
        ("", "git reset -q --soft HEAD~1"),
        ("echo x > both; git add both; git commit -qm x", "! git merge side"),
        ("echo x > both; git add both; git commit -qm x", "! git rebase side"),
        ("echo x > both; git add both; git commit -qm x; ! git merge side", "git merge --abort"),
        ("echo x | tee notes src/app.py", "git stash -qu"),
        ("echo x | tee notes src/app.py; git stash -qu", "git stash pop -q"),
        ("echo x > both", "git add both; git commit -qm x; git switch -q side"),
        ("echo x | tee both notes; git add .; git commit -qm x; echo y > notes", AUTOSTASH),
        ("echo 9 >> lines", "git rebase -q --autostash side"),
        ("echo x > src/app.py", "git smith new Login"),
    ],
)
def test_gits_own_moves_are_neither_reported_nor_undone(repo, agent, setup, script):
    repo.commit({"lines": "1\n2\n3\n4\n5\n"})
    shell(repo, "git switch -qc side")
    repo.commit({"both": "side\n", "lines": "0\n1\n2\n3\n4\n5\n"})
    shell(repo, f"git switch -q main; git rm -q .gitignore; git commit -qm main; {setup}")
    assert agent.run(script) == ""
    after = tree(repo)
    assert undo(repo).status == 1
    assert tree(repo) == after


def test_a_reset_in_a_conflict_is_told_of_the_work_beside_it(repo, agent):
    shell(repo, "git switch -qc side; echo 1 > a; git add a; git commit -qm a; git switch -q -")
    shell(repo, "echo 2 > a; git add a; git commit -qm a; ! git merge side; echo x > src/app.py")
    assert "uncommitted work in src/app.py." in agent.run("git reset -q --hard")


def test_an_undo_that_the_agent_runs_is_not_a_change_of_its_own(repo, agent):
    agent.run("echo x | tee src/app.py new")
    assert agent.run("git smith undo") == ""
    assert [kind for kind, _ in listing(repo)] == ["undo", "command"]


def test_an_edit_after_a_switch_goes_back_to_the_new_branch(repo, agent):
    shell(repo, "git switch -qc side")
    repo.commit({APP: "side", "extra": "x"})
    shell(repo, "git switch -q main")
    assert "changed src/app.py, which" in agent.run("git switch -q side; echo x > src/app.py")
    undo(repo).check()
    assert repo.git("status", "--short") == ""


def test_parallel_calls_record_each_change_once(repo, agent):
    first, second = agent.start(), agent.start()
    agent.edit("edited", "x")
    repo.write({"a": "x"})
    assert "changed a," in agent.end(first)
    repo.write({"b": "x"})
    assert "changed b," in agent.end(second, "PostToolUseFailure")
    assert listing(repo) == [("command", ["b"]), ("command", ["a"]), ("edit", ["edited"])]


def test_what_the_person_does_while_a_call_waits_is_theirs(repo, agent, monkeypatch):
    monkeypatch.setattr(snapshots, "HOOK_DELAY_MS", 0)
    waiting = agent.start()
    shell(repo, "echo mine > src/app.py; rm .gitignore")
    assert agent.end(waiting, duration_ms=0) == ""
    assert undo(repo).status == 1


def test_a_failed_edit_records_nothing(repo, agent):
    call = agent.start("Edit", file_path=str(repo.path / APP))
    repo.write({APP: "mine"})
    agent.end(call, "PostToolUseFailure")
    assert listing(repo) == []


@pytest.mark.parametrize("ending", ["crash", "stop", "background"])
def test_work_lost_under_an_unfinished_call_is_restored_only_by_id(repo, agent, ending):
    repo.write({"notes": "work"})
    call = agent.start(command="make", run_in_background=ending == "background")
    if ending == "background":
        agent.end(call)
        agent.stop(background_tasks=[{"id": "b1"}])
    shell(repo, "rm notes")
    if ending != "crash":
        agent.stop()
        assert not list(repo.path.glob(".git/smith/undo/*/calls/*"))
    assert undo(repo).status == 1
    assert listing(repo) == [("other", ["notes"])]
    undo(repo, 1).check()
    assert repo.read("notes") == "work"


def test_a_denied_or_read_only_call_records_nothing(repo):
    assert repo.edit(APP) == "deny"
    assert repo.verdict("Bash", command="ls") == ("pass", "")
    assert not (repo.path / ".git/smith/undo").exists()


def test_a_failed_snapshot_is_told_and_stops_nothing(repo):
    repo.write({".git/smith/undo": "not a folder"})
    reply = repo.hook("PreToolUse", tool_name="Bash", tool_input={"command": "./build"})
    assert reply["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}
    assert "cannot be undone" in reply["hookSpecificOutput"]["additionalContext"]


def test_a_codex_patch_is_one_change(repo):
    begin(repo.path, "fix")
    patch = f"*** Begin Patch\n*** Add File: new\n+x\n*** Delete File: {APP}\n*** End Patch\n"
    call = {"turn_id": "u1", "tool_name": "apply_patch", "tool_input": {"command": patch}}
    before = tree(repo)
    assert repo.hook("PreToolUse", **call) == {}
    shell(repo, "echo x > new; rm src/app.py")
    assert repo.hook("PostToolUse", **call) == {}
    repo.ask("undo")
    assert tree(repo) == before


def test_a_write_into_another_worktree_is_undone_there(repo, tmp_path):
    repo.git("worktree", "add", "--quiet", tmp_path / "linked")
    begin(tmp_path.resolve() / "linked", "fix")
    call = {"tool_name": "Bash", "tool_input": {"command": "echo x > ../linked/new"}}
    assert repo.hook("PreToolUse", **call) == {}
    shell(repo, call["tool_input"]["command"])
    repo.hook("PostToolUse", **call)
    repo.git("-C", "../linked", "smith", "undo")
    assert not (tmp_path / "linked/new").exists()


@pytest.mark.parametrize("status", [0, 3])
def test_claude_code_is_told_of_a_wipe_and_undo_brings_the_file_back(plain, status):
    plain.ask("init")
    plain.commit({"tidy": f"#!/bin/sh\n: > {APP}\nexit {status}\n"})
    (plain.path / "tidy").chmod(0o755)
    begin(plain.path, "fix")
    script = [drive.read(plain, APP), drive.edit(plain, APP, "hello", "né\tedited")]
    session = drive.claude(plain, [*script, drive.bash("./tidy")])
    assert plain.read(APP) == ""
    assert session.model_saw(f"wiped or deleted uncommitted work in {APP}")
    plain.smith("undo").check()
    assert (plain.path / APP).read_bytes() == "print('né\tedited')\n".encode()
    plain.smith("undo").check()
    assert plain.read(APP) == "print('hello')\n"


def test_codex_is_told_of_a_wipe(plain):
    plain.ask("init")
    handler = {"type": "command", "command": "git-smith-hook agent"}
    wiring = {event: [{"hooks": [handler]}] for event in ("PreToolUse", "PostToolUse")}
    Repo(Path.home()).write({".codex/hooks.json": json.dumps({"hooks": wiring})})
    plain.write({"tidy": "rm notes", "notes": "work"})
    script = [{"tool": "exec_command", "input": {"cmd": "sh tidy"}}]
    session = drive.codex(plain, script, "--dangerously-bypass-hook-trust", "-s", "workspace-write")
    assert session.model_saw("wiped or deleted uncommitted work in notes")
    plain.smith("undo").check()
    assert plain.read("notes") == "work"
