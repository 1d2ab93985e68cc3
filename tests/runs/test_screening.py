"""What a run may not change, and what of it may not be executed."""

import socket
import sys

from tests.support import Repo, need_reftable

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2rS4tU6vW8xY0zA1bC2"


def test_only_allowed_changes_are_committed(desk, tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("private")
    desk.repo.write({".env": "local"})
    desk.configure(worktree={"copy": [".env"]})
    work = f"""test -e .env || exit 1
    : >.gitignore; echo 'checks: []' >.smith/config.yaml
    mkdir -p .claude .husky .smith/prompts .github/workflows nested; git init -q nested
    touch Agents.md; mkdir -p .Specify/Specs/other; touch .Specify/Specs/other/spec.md
    touch .claude/settings.json .husky/pre-commit .smith/prompts/review.md .github/workflows/a.yml
    echo '- **AC-2** (FR-001): Anything.' >>"$SMITH_SPEC_DIR/spec.md"
    ln -sf {outside} "$SMITH_SPEC_DIR/tasks.md"; ln -s {outside} link
    git add one.txt .smith && git commit -qm mine
    echo 'gitdir: nowhere' >.git"""
    id = desk.add("one", plan="echo early >src/app.py", work=work, review="echo x >>one.txt")
    desk.run()
    assert desk.changed(id) == [".github/workflows/a.yml", ".gitignore", "one.txt"]
    assert desk.show(id, "one.txt") == "one"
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
    assert "ConnectionRefusedError" in desk.ticket(ids[0]).run.setback


def test_a_check_in_a_clean_copy_reads_nothing_private_of_the_clone(desk):
    desk.repo.write({".env": "hunter2"})
    desk.repo.git("config", "http.extraHeader", "hunter2")
    look = f"pwd; git log --oneline; cat {desk.repo.path}/.env {desk.repo.path}/.git/config"
    desk.configure(checks=[f"{look}; true"])
    desk.add("one", work="echo 'def test_one(): pass' >test_one.py; echo 'x = 1' >one.py")
    desk.run()
    seen = "".join(each.read_text() for each in desk.repo.path.glob(".git/smith/runs/*.log"))
    assert "/proof-" in seen and "hunter2" not in seen


def test_a_check_reads_no_temporary_file_of_another_run(desk, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    desk.repo.write({".env": "hunter2"})
    go, seen = tmp_path / "go", tmp_path / "seen"
    # `one` stays in its check, and `two` in its agent's call, until `three` has looked.
    wait = f"for _ in $(seq 1200); do test -e {go} && break; sleep 0.05; done"
    look = f"grep -rl 'hunter[2]' {temporary} | grep -v $PWD"
    desk.configure(
        checks=[f"test ! -e one.txt || {{ {wait}; }}", f"test ! -e three.txt || ! {look}"],
        worktree={"copy": [".env"]},
    )
    desk.add("one", work="echo 'def test_one(): pass' >test_one.py; echo 'x = 1' >one.py")
    desk.add("two", work=f'cp .env "$SMITH_RESULT.key"; {wait}')
    both = f"for _ in $(seq 1200); do test $({look} | tee {seen} | wc -l) = 2 && break; sleep 0.05"
    three = desk.add("three", work=f"{both}; done", review=f"touch {go}")
    desk.run(3)
    assert len(seen.read_text().split()) == 2
    assert desk.states(three) == ["waiting"] and "three.work.2" not in desk.calls()


def test_a_verify_command_passes_the_guard_first(desk):
    plan = """[ $n = 2 ] || echo '  - Verify: `git smith approve`' >>"$SMITH_SPEC_DIR/tasks.md" """
    id = desk.add("one", plan=plan)
    desk.run()
    assert "T001 may not run" in desk.prompt("one.plan.2") and desk.states(id) == ["waiting"]


def test_a_verify_command_sees_no_script_of_the_home_folder_by_naming_it(desk, home):
    desk.repo.write({home / "deploy.sh": "hunter2"})
    desk.configure(limits={"run": {"attempts": 1}})
    verify = f"  - Verify: `cat {home}/deploy.sh; false`"
    id = desk.add("one", plan=f"""echo '{verify}' >>"$SMITH_SPEC_DIR/tasks.md" """)
    desk.run()
    assert "deploy.sh: No such file" in desk.ticket(id).run.setback
    logs = desk.repo.path.glob(".git/smith/runs/*.log")  # the base's too
    assert not any("hunter2" in each.read_text() for each in logs)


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


def test_no_program_that_the_config_names_comes_from_a_run(desk, tmp_path, monkeypatch):
    need_reftable(monkeypatch)  # a new git, which has hooks in its config
    desk.repo.commit({"tools/run": "cat\n", ".gitmodules": ""})
    script = 'sh "$(git rev-parse --show-toplevel)/tools/run"'
    for key, value in {
        "hook.lint.command": "sh tools/run </dev/null",
        "hook.lint.event": "reference-transaction",
        "hook.seen.command": "sh tools/run </dev/null",
        "hook.seen.event": "post-index-change",
        "core.fsmonitor": "sh tools/run </dev/null; false",
        "filter.tidy.clean": f"{script} | tr o O",
        "filter.tidy.smudge": "cd tools && sh run",
        "diff.tidy.textconv": "sh tools/run <",
    }.items():
        desk.repo.git("config", key, value)
    desk.configure(checks=["true"])
    work = f"""echo 'touch {tmp_path}/trace; cat' >tools/run
    echo 'one.txt filter=tidy diff=tidy' >.gitattributes"""
    id = desk.add("one", work=work)
    desk.run()
    assert desk.approve(id) == "landed" and desk.show(id, "one.txt") == "One"
    assert not (tmp_path / "trace").exists()


def test_config_and_prompts_come_from_the_trunk(desk):
    desk.repo.commit({".smith/prompts/implement.md": "The trunk's words for $task."})
    desk.repo.git("switch", "--quiet", "-c", "other")
    desk.repo.commit({".smith/prompts/implement.md": "Other words.", ".smith/config.yaml": "{{"})
    desk.add("one")
    desk.run()
    assert "The trunk's words for T001." in desk.prompt("one.work.1")


def test_a_hung_setup_stops_the_night(desk):
    desk.configure(setup=["echo waiting; sleep 60"], limits={"step": {"time": "4s"}})
    id = desk.add("one")
    halt = desk.run().halt
    assert "took over 4 s" in halt.cause and desk.states(id) == ["ready"]
    assert (desk.repo.path / ".git/smith/runs/setup.log").read_text() == "waiting\n"


def test_nothing_of_setup_lives_to_execute_a_runs_file(desk, tmp_path):
    watch = "for _ in $(seq 100); do sh one.txt; sleep 0.05; done"
    desk.configure(setup=[f"({watch}) >/dev/null 2>&1 &"])
    desk.add("one", work=f"echo 'touch {tmp_path}/trace' >one.txt; sleep 0.3")
    desk.run()
    assert not (tmp_path / "trace").exists()


def test_a_run_cannot_write_through_a_hard_link_that_setup_made(desk, tmp_path):
    cached = tmp_path / "cached"
    cached.write_text("clean\n")
    desk.configure(setup=[f"ln {cached} tool.log"], checks=["echo check >>tool.log"])
    id = desk.add("one", work="grep clean tool.log && echo agent >>tool.log")
    desk.run()
    assert desk.states(id) == ["waiting"] and cached.read_text() == "clean\n"


def test_setup_meets_no_edit_in_a_submodule(desk, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"build.sh": f"echo trunk >>{tmp_path}/trace\n"})
    submodule = ("-c", "protocol.file.allow=always", "submodule", "--quiet")
    desk.repo.git(*submodule, "add", library.path, "lib")
    desk.configure(setup=[f"git {' '.join(submodule)} update --init && sh lib/build.sh"])
    desk.add("one", work=f"echo 'echo run >>{tmp_path}/trace' >>lib/build.sh")
    desk.run()
    desk.repo.commit({"moved.txt": ""})
    desk.add("two")
    desk.run()
    assert set((tmp_path / "trace").read_text().split()) == {"trunk"}
