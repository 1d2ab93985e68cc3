"""What a run may not change, and what of it may not be executed."""

import socket
import sys

import pytest

from smithgit.errors import Refusal

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zA1bC2"


def test_only_allowed_changes_are_committed(desk, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("private")
    desk.repo.write({".env": "local"})
    desk.configure(worktree={"copy": [".env"]})
    work = f"""test -e .env || exit 1
    : >.gitignore; echo 'checks: []' >.smith/config.yaml
    mkdir -p .claude .husky .smith/prompts .github/workflows nested; git init -q nested
    touch .claude/settings.json .husky/pre-commit .smith/prompts/review.md .github/workflows/a.yml
    echo '- **AC-2** (FR-001): Anything.' >>"$SMITH_SPEC_DIR/spec.md"
    ln -sf {outside} "$SMITH_SPEC_DIR/tasks.md"; ln -s {outside} link
    git add one.txt .smith && git commit -qm mine
    echo 'gitdir: nowhere' >.git"""
    id = desk.add("one", plan="echo early >src/app.py", work=work, review="echo x >>one.txt")
    desk.run()
    assert desk.changed(id) == [".gitignore", "one.txt"] and desk.show(id, "one.txt") == "one"
    assert desk.repo.git("log", "--format=%s", f"main..{desk.ticket(id).branch}").split("\n") == [
        "Write the file",
        "Plan: one",
    ]
    assert "src/app.py: no code may change" in desk.prompt("one.work.1")
    entry = desk.entry(id)
    assert len(entry.acceptance) == 1 and outside.read_text() == "private"
    assert {".git", "link", "one.txt"} < {each.partition(":")[0] for each in entry.kept_out}


def test_a_secret_is_never_committed(desk):
    id = desk.add("one", work=f"[ $n = 2 ] && rm key.py || echo \"KEY = '{TOKEN}'\" >key.py")
    desk.run()
    assert desk.changed(id) == ["one.txt"] and "key.py:1" in desk.prompt("one.work.2")
    assert TOKEN not in desk.prompt("one.work.2") + desk.repo.git("log", "--all", "-p")


def test_checks_reach_neither_the_network_nor_other_files(desk):
    outside = desk.repo.path / "escaped"
    desk.configure(checks=["test ! -e try.sh || sh try.sh"], limits={"run": {"attempts": 1}})
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()}, 5)"
        tries = {
            "net": f'{sys.executable} -c "{code}"',
            "out": f"touch {outside}",
            "own": "touch x",
        }
        ids = [desk.add(k, work=f"cat >try.sh <<'END'\n{v}\nEND") for k, v in tries.items()]
        desk.run(3)
    assert desk.states(*ids) == ["failed", "failed", "waiting"] and not outside.exists()
    assert "ConnectionRefusedError" in desk.ticket(ids[0]).run["setback"]


def test_a_verify_command_passes_the_guard_first(desk):
    plan = """[ $n = 2 ] || echo '  - Verify: `git smith approve`' >>"$SMITH_SPEC_DIR/tasks.md" """
    id = desk.add("one", plan=plan)
    desk.run()
    assert "T001 may not run" in desk.prompt("one.plan.2") and desk.states(id) == ["waiting"]


def test_no_hook_runs_and_setup_meets_the_trunk_alone(desk, tmp_path):
    trace = tmp_path / "trace"
    names = ("pre-commit", "post-checkout", "post-merge", "reference-transaction")
    desk.repo.commit({"setup.sh": f"echo trunk >>{trace}; mkdir build; echo made >build/tool\n"})
    desk.configure(setup=["sh setup.sh"], checks=["grep made build/tool"])
    one = desk.add("one", work=f"echo 'echo run >>{trace}' >>setup.sh; touch left.log")
    two = desk.add("two", [one], work="test ! -e left.log && echo changed >>build/tool")
    three = desk.add("three", [two])
    for name in names:
        desk.repo.write({f".git/hooks/{name}": f"#!/bin/sh\necho {name} >>{trace}\n"})
        (desk.repo.path / ".git/hooks" / name).chmod(0o755)
    desk.run()
    assert desk.states(one, two, three) == ["waiting"] * 3
    desk.approve(one)
    desk.sync()
    assert trace.read_text().split() == ["trunk", "trunk"]  # again only after two spoilt its work


def test_a_filter_that_a_run_could_rewrite_is_refused(desk):
    desk.repo.git("config", "filter.tidy.clean", "python src/app.py")
    desk.add("one")
    with pytest.raises(Refusal, match="a run could rewrite"):
        desk.run()


def test_config_and_prompts_come_from_the_trunk(desk):
    desk.repo.commit({".smith/prompts/implement.md": "The trunk's words for $task."})
    desk.repo.git("switch", "--quiet", "-c", "other")
    desk.repo.commit({".smith/prompts/implement.md": "Other words.", ".smith/config.yaml": "{{"})
    desk.add("one")
    desk.run()
    assert "The trunk's words for T001." in desk.prompt("one.work.1")
