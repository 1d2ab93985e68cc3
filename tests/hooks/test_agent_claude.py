"""The real Claude Code client on the hooks that `init` wires. Only the model is scripted."""

import json
import shutil
from pathlib import Path

import pytest

from tests.clients import drive
from tests.setup.helpers import faults, lose_interpreter
from tests.support import ROOT, Repo

pytestmark = pytest.mark.slow

APP = "src/app.py"


def change(repo):
    return drive.edit(repo, APP, "hello", "goodbye")


def test_an_edit_is_denied_while_idle_and_passes_after_new(repo):
    script = [
        drive.read(repo, APP),
        change(repo),
        drive.bash(f"cat {APP}"),
        drive.bash('git smith new "Say goodbye" --kind bugfix'),
        change(repo),
    ]
    session = drive.claude(repo, script)
    _, denied, untouched, started, passed = session.results
    assert denied.failed and "git smith new" in denied.text
    assert untouched.text == "print('hello')"
    assert not started.failed and not passed.failed
    assert repo.read(APP) == "print('goodbye')\n"
    assert len(session.run.check().json["permission_denials"]) == 1


@pytest.mark.parametrize("place", ["subfolder", "worktree"])
def test_the_gate_holds_wherever_the_client_starts(repo, tmp_path, place):
    repo.git("worktree", "add", "--quiet", tmp_path / "linked")
    start = Repo(repo.path / "src" if place == "subfolder" else tmp_path / "linked")
    [denied] = drive.claude(start, [drive.write(start, "new.py", "pass\n")]).results
    assert denied.failed and "git smith new" in denied.text
    assert not (start.path / "new.py").exists()


@pytest.mark.parametrize("bare", ["project.git", "project/.git"])
def test_the_gate_holds_in_the_worktrees_of_a_bare_repository(plain, tmp_path, bare):
    plain.git("clone", "--quiet", "--bare", ".", tmp_path / bare)
    plain.git("-C", tmp_path / bare, "worktree", "add", "--quiet", tmp_path / "first", "main")
    first = Repo(tmp_path / "first")
    second = Repo(Path(first.ask("new", "Add login", "--worktree")["worktree"]))
    for worktree in (first, second):
        [denied] = drive.claude(worktree, [drive.write(worktree, "new.py", "pass\n")]).results
        assert denied.failed and "may not change" in denied.text


def test_a_missing_interpreter_blocks_until_the_off_switch(repo):
    lose_interpreter(repo)
    session = drive.claude(repo, [drive.write(repo, "new.py", "pass\n")])
    [denied] = session.results
    assert denied.failed and "smith/off" in denied.text
    assert not (repo.path / "new.py").exists()
    assert session.run.check().json["num_turns"] == 2  # the Stop hook did not keep it going

    repo.run("sh", "-c", 'touch "$(git rev-parse --git-common-dir)/smith/off"').check()
    drive.claude(repo, [drive.write(repo, "new.py", "pass\n")])
    assert repo.read("new.py") == "pass\n"


def test_the_off_switch_silences_a_working_hook(repo):
    repo.write({".git/smith/off": ""})
    drive.claude(repo, [drive.write(repo, "new.py", "pass\n")])
    assert repo.read("new.py") == "pass\n"


def test_the_stop_hook_archives_a_merged_workflow(repo):
    repo.smith("new", "Fix it", "--kind", "bugfix", "--name", "fix").check()
    repo.try_commit({APP: "print('fixed')\n"}).check()
    repo.git("update-ref", "refs/heads/main", "fix")  # a merge that runs no git hook
    drive.claude(repo, [])
    assert repo.git("for-each-ref", "refs/smith/workflows") == ""


@pytest.mark.parametrize("existing", [{}, {"AGENTS.md": "Ours\n"}])
def test_the_model_is_shown_the_drafted_section(plain, existing):
    plain.write(existing)
    plain.smith("init").check()
    assert drive.claude(plain, []).model_saw('Before you edit, run `git smith new "TITLE"')


def test_codex_runs_on_the_same_driver(plain):
    plain.write({"AGENTS.md": "Ours\n"})
    plain.smith("init").check()
    session = drive.codex(plain, [{"tool": "exec_command", "input": {"cmd": f"cat {APP}"}}])
    assert session.model_saw('Before you edit, run `git smith new "TITLE"')
    assert "print('hello')" in session.results[0].text


def test_init_leaves_the_wiring_to_an_installed_plugin(plain, tmp_path):
    market = Repo(tmp_path / "market")
    shutil.copytree(ROOT / "claude-hooks", market.path / "plugin")
    plugins = [{"name": "smithgit", "source": "./plugin"}]
    listing = {"name": "market", "owner": {"name": "Test"}, "plugins": plugins}
    market.write({".claude-plugin/marketplace.json": json.dumps(listing)})
    for command in (["marketplace", "add", market.path], ["install", "smithgit@market"]):
        drive.run("claude", plain, [], ["plugin", *command]).run.check()

    plain.smith("init").check()
    assert not (plain.path / ".claude/settings.local.json").exists()
    assert faults(plain) == {}
    [denied] = drive.claude(plain, [drive.write(plain, "new.py", "pass\n")]).results
    assert denied.failed and "git smith new" in denied.text
