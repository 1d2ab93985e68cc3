"""Git hooks that were there before keep running, with their status, input and arguments."""

import sys

import pytest

from smithgit.setup import clone
from tests.setup.helpers import (
    CODE,
    add_remote,
    faults,
    is_gated,
    lose_interpreter,
    script,
    snapshot,
)
from tests.support import Repo

# Each notes its name, arguments and input beside itself, and fails while a file "fail" is there.
SHELL = """#!/bin/bash -eu
here=$(dirname "$0")
{ echo "${0##*/} $# ${1-}"; cat; } >> "$here/log"
[[ ! -e $here/fail ]]
"""
PYTHON = """import pathlib, sys
me = pathlib.Path(sys.argv[0])
with me.with_name("log").open("a") as log:
    log.write(f"{me.name} {len(sys.argv) - 1} {''.join(sys.argv[1:2])}\\n{sys.stdin.read()}")
sys.exit(me.with_name("fail").exists())
"""
HOOKS = {
    "shell": SHELL,
    "python": f"#!{sys.executable}\n{PYTHON}",
    "polyglot": f"#!/bin/sh\n'''exec' {sys.executable} \"$0\" \"$@\"\n' '''\n{PYTHON}",
}


@pytest.mark.parametrize("kind", [*HOOKS, "symlink"])
def test_an_earlier_hook_keeps_running(plain, kind):
    hooks = plain.path / ".git/hooks"
    script(plain.path / ".git/dispatch", SHELL)
    for event in ("pre-commit", "pre-push"):
        if kind == "symlink":
            (hooks / event).symlink_to("../dispatch")
        else:
            script(hooks / event, HOOKS[kind])
    add_remote(plain)
    before = snapshot(plain.path)
    clone.initialise(plain.checkout)
    assert clone.initialise(plain.checkout) == []

    assert is_gated(plain)
    plain.git("push", "--quiet", "origin", "main")
    refs = f"refs/heads/main {plain.git('rev-parse', 'HEAD')} refs/heads/main {'0' * 40}\n"
    assert (hooks / "log").read_text() == f"pre-commit 0 \npre-push 2 origin\n{refs}"
    (hooks / "fail").touch()
    assert plain.try_commit({}, "--allow-empty").status == 1
    assert plain.run("git", "push", "origin", "main:other").status == 1

    for name in ("log", "fail"):
        (hooks / name).unlink()
    clone.remove(plain.checkout)
    assert snapshot(plain.path) == before


def test_both_sides_get_the_refs_of_a_push(repo):
    script(repo.path / ".git/smith/hook", 'cat > ".git/ours-$1"\n')
    with (repo.path / ".git/hooks/pre-push").open("a") as hook:
        hook.write("cat > .git/theirs\n")
    add_remote(repo)
    repo.git("push", "--quiet", "origin", "main", "main:other")
    assert repo.read(".git/ours-pre-push") == repo.read(".git/theirs")
    assert len(repo.read(".git/theirs").splitlines()) == 2


def test_a_hook_that_rewrites_the_message_does_not_lose_the_trailer(plain):
    script(plain.path / ".git/hooks/prepare-commit-msg", '#!/bin/sh\necho Generated > "$1"\n')
    plain.smith("new", "Fix it", "--kind", "bugfix", "--name", "fix").check()
    plain.try_commit(CODE).check()
    assert plain.git("log", "-1", "--format=%B") == "Generated\n\nSmith-Workflow: fix"


def test_a_hook_that_is_not_executable_stays_inert(plain):
    plain.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    before = snapshot(plain.path)
    clone.initialise(plain.checkout)
    assert is_gated(plain)
    plain.try_commit({}, "--allow-empty").check()
    clone.remove(plain.checkout)
    assert snapshot(plain.path) == before


def test_another_hook_that_links_to_a_wired_one_is_not_gated(plain):
    script(plain.path / ".git/hooks/pre-commit", "#!/bin/sh\n")
    (plain.path / ".git/hooks/pre-rebase").symlink_to("pre-commit")
    clone.initialise(plain.checkout)
    plain.write(CODE)
    plain.git("add", "--all")
    plain.git("hook", "run", "pre-rebase")


def test_a_hook_that_replaced_ours_is_wired_and_no_earlier_one_is_lost(plain):
    hook = plain.path / ".git/hooks/pre-commit"
    for text in ("first", "second"):
        script(hook, f"#!{sys.executable}\nprint('{text}')\n")
        clone.initialise(plain.checkout)
    assert plain.try_commit({}, "--allow-empty").check().err == "second\n"
    assert "first" in plain.read(".git/hooks/pre-commit.before-smith.1")


def test_a_lost_program_stops_commits_until_repaired_or_switched_off(repo):
    lose_interpreter(repo)
    refused = repo.try_commit({}, "--allow-empty")
    assert refused.status == 1
    assert set(faults(repo)) == {"program", "claude"}
    repo.try_commit({}, "--allow-empty", "--no-verify").check()

    repo.run("sh", "-c", refused.err.partition("switch it off with: ")[2]).check()
    assert repo.try_commit(CODE).check().err == ""
    assert "switched off" in repo.smith("init").check().err
    repo.run("sh", "-c", faults(repo)["clone"].removeprefix("run: ")).check()
    assert is_gated(repo)


@pytest.mark.parametrize("kind", ["shell", "python"])
def test_committed_hooks_are_silent_for_a_teammate(plain, tmp_path, kind):
    script(plain.path / "hooks/pre-commit", HOOKS[kind])
    plain.git("add", "hooks")
    plain.commit({".gitignore": "log\n"})
    plain.git("config", "core.hooksPath", "hooks")
    clone.initialise(plain.checkout)
    plain.git("add", "--all")
    plain.try_commit({}).check()
    assert is_gated(plain)
    assert plain.run("git", "grep", "-e", "launch.py", "-e", tmp_path).status == 1

    plain.git("clone", "--quiet", "--config", "core.hooksPath=hooks", ".", tmp_path / "theirs")
    teammate = Repo(tmp_path / "theirs")
    assert teammate.try_commit(CODE).check().err == ""
    assert teammate.read("hooks/log") == "pre-commit 0 \n"

    clone.remove(plain.checkout)
    assert plain.git("status", "--porcelain") == ""
    assert not is_gated(plain)


def test_a_new_worktree_gets_hooks_that_are_not_committed_yet(plain, tmp_path):
    script(plain.path / "hooks/pre-commit", HOOKS["python"])
    plain.git("add", "hooks")
    plain.commit({})
    plain.git("config", "core.hooksPath", "hooks")
    clone.initialise(plain.checkout)
    plain.git("worktree", "add", "--quiet", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    clone.prepare_worktree(plain.checkout, linked.checkout)
    assert is_gated(linked)
    assert linked.read("hooks/log") == "pre-commit 0 \n"


def test_a_global_hooks_folder_stays_wired_until_its_last_clone_leaves(plain, tmp_path, home):
    script(home / "hooks/pre-commit", "#!/bin/sh\necho global\n")
    plain.git("config", "--global", "core.hooksPath", "~/hooks")
    before = snapshot(home / "hooks")
    second, bystander = (Repo.create(tmp_path / name) for name in ("second", "bystander"))
    for repo in (plain, second):
        clone.initialise(repo.checkout)
    assert bystander.try_commit(CODE).check().err == "global\n"

    for repo in (plain, bystander):
        clone.remove(repo.checkout)
    assert is_gated(second) and not is_gated(plain)
    clone.remove(second.checkout)
    assert snapshot(home / "hooks") == before


def test_hooks_that_are_turned_off_stay_off_with_a_warning(plain):
    plain.git("config", "core.hooksPath", "/dev/null")
    assert "warning: core.hooksPath is /dev/null" in plain.smith("init").check().err
    plain.run("sh", "-c", faults(plain)["git hooks"].removeprefix("run: ")).check()
    assert is_gated(plain)
