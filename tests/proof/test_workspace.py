"""A proof runs the right tree's code, and leaves the checkout and the machine as they were."""

import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from smithgit.git import scratch
from smithgit.proof import ProofVerdict
from tests.proof import cases
from tests.proof.building import build, commit, prove_last
from tests.proof.cases import CARGO, NODE, PY, PYTEST, UNITTEST, fixed, link, write
from tests.support import eventually, need, need_sandbox

PROVE = """
import sys
from smithgit.git.checkout import current
from smithgit.proof import Check, prove
prove(current(), "HEAD~", "HEAD", [Check(sys.argv[1])])
"""


def state(repo):
    """Every file and link, but for our cache and the objects, whose times git refreshes."""
    found = {}
    for path in repo.path.rglob("*"):
        if not path.is_dir() and not re.search(r"\.git/(smith|objects)/", str(path)):
            content = path.readlink() if path.is_symlink() else path.read_bytes()
            found[path] = path.lstat().st_mtime_ns, content
    return found


def leftovers():
    return list(Path(os.environ["TMPDIR"]).glob("smith-*/*"))


def is_alive(pid):
    return subprocess.run(["kill", "-0", pid], capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize(
    ("command", "number"),
    [
        (".venv/bin/pytest -q", signal.SIGINT),
        pytest.param("uv run pytest -q", signal.SIGKILL, marks=pytest.mark.slow),
        ("true", signal.SIGKILL),
    ],
)
def test_a_stopped_proof_leaves_nothing(command, number, tmp_path):
    if command.startswith("uv"):
        need("uv")
    repo = build(fixed(PYTEST, "editable"))
    before, mark = state(repo), tmp_path / "pid"
    hang = f"{command} && echo $$ >{mark}.new && mv {mark}.new {mark} && exec sleep 600"
    with subprocess.Popen([sys.executable, "-c", PROVE, hang], cwd=repo.path) as process:
        eventually(mark.exists)
        assert leftovers()
        process.send_signal(number)
    if number == signal.SIGINT:
        assert not leftovers()
    eventually(lambda: not leftovers() and not is_alive(mark.read_text().strip()))
    assert state(repo) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("project", "command"),
    [(PYTEST, "uv run pytest -q"), (CARGO, "cargo test -q")],
    ids=["uv", "cargo"],
)
def test_the_venv_and_the_build_folder_are_unchanged(project, command):
    need(command.split()[0])
    repo = build(fixed(project, "built"))
    repo.run("sh", "-c", project.command).check()
    before = state(repo)
    found, _ = prove_last(repo, command)
    assert found.verdict is ProofVerdict.PROVEN
    assert state(repo) == before
    assert not leftovers()


def test_what_a_check_installs_or_commits_stays_in_its_own_tree():
    repo = build(fixed(PYTEST, "editable"))
    before = state(repo)
    meddle = "cd .venv/lib/*/site-packages && rm -f *.pth && touch new.py && git tag made"
    found, _ = prove_last(repo, meddle)
    assert found.checks[0].status == 0, found.checks[0].output
    assert state(repo) == before


@pytest.mark.parametrize("step", ["true", "touch *.so"])
def test_an_extension_whose_source_changed_must_be_built_again(step):
    skip = cases.insert(cases.PY_TESTS, '    @unittest.skip("")\n', before=cases.UNIT_HALF)
    uses = [cases.append(".gitignore", "*.so\n"), cases.append("shop.py", "import _core\n")]
    repo = build(fixed(UNITTEST, "", write("core.c", ""), skip, before=uses))
    shutil.copy(msgspec._core.__file__, repo.path)  # any real extension will do
    found, _ = prove_last(repo, f"{step} && {UNITTEST.command}")
    assert found.verdict is (ProofVerdict.UNKNOWN if step == "true" else ProofVerdict.PROVEN)
    assert [each.test.path[-1] for each in found.withdrawn] == ["test_half"]


def test_an_installed_copy_of_the_code_is_unknown():
    repo = build(fixed(PYTEST, "copied"))
    site = next(repo.path.glob(".venv/lib/*/site-packages"))
    next(site.glob("__editable__*")).unlink()
    shutil.copytree((repo.path / PY).parent, site / "shop")
    found, _ = prove_last(repo, PYTEST.command)
    assert found.verdict is ProofVerdict.UNKNOWN
    assert "site-packages/shop/__init__.py" in found.reason
    assert not found.refuses(needs_test=True)


@pytest.mark.slow
@pytest.mark.parametrize("is_linked", [True, False])
def test_a_workspace_package_is_this_trees_or_unknown(is_linked):
    package = [write("lib/package.json", '{"name": "lib"}'), write("lib/index.js", "exports.n = 1")]
    test = """
        import lib from "lib";
        import { test } from "node:test";
        test("n", () => { if (lib.n !== 2) throw Error(); });
    """
    change = [write("lib/index.js", "exports.n = 2"), write("test/lib.test.js", test)]
    repo = build(cases.honest(NODE, "workspace", *change, before=package))
    if is_linked:
        link("node_modules/lib", "../lib")(repo.path)
    else:
        shutil.copytree(repo.path / "lib", repo.path / "node_modules/lib")
    found, _ = prove_last(repo, NODE.command)
    assert found.verdict is (ProofVerdict.PROVEN if is_linked else ProofVerdict.UNKNOWN)


@pytest.mark.parametrize(
    "project",
    [UNITTEST, *(pytest.param(p, marks=pytest.mark.slow) for p in (PYTEST, NODE, CARGO))],
    ids=lambda project: project.runner,
)
def test_in_the_sandbox(project, tmp_path):
    need_sandbox()
    repo = build(fixed(project, "confined"))
    command = f"touch {tmp_path}/escaped; git log -1 && {project.command}"
    found, _ = prove_last(repo, command, options={"sandboxed": True})
    assert found.verdict is ProofVerdict.PROVEN, found
    assert not (tmp_path / "escaped").exists()


def test_uncommitted_and_ignored_files_stay_out_unless_named():
    repo = build(replace(fixed(UNITTEST, ""), before=[write(".gitignore", "*.env\n")]))
    repo.write({"a.env": "", "b.env": "", "notes": "", "shop.py": "broken"})
    command = "ls a.env && ! ls b.env && ! ls notes && grep -q discount shop.py"
    assert prove_last(repo, command, options={"copy": ["a.*"]})[0].checks_pass


def test_a_later_run_rewrites_only_what_a_check_has_changed(plain, tmp_path):
    plain.commit({"kept.py": "a = 1\n", "spoiled.py": "a = 1\n"})
    root, files = tmp_path / "tree", scratch.listing(plain.checkout, "HEAD")
    tree = scratch.Scratch(plain.checkout, tmp_path / "git", root, "HEAD")
    tree.check_out(files)
    tree.set_times({"kept.py": 10**9, "spoiled.py": 10**9})
    (root / "spoiled.py").write_text("a = 2\n")
    tree.check_out(files)
    assert (root / "kept.py").stat().st_mtime == 10**9
    assert (root / "spoiled.py").read_text() == "a = 1\n"


def test_a_submodules_files_are_there(plain):
    repo = build(fixed(UNITTEST, ""))
    repo.git("submodule", "add", "--quiet", str(plain.path), "vendor")
    commit(repo)
    assert prove_last(repo, "grep -q hello vendor/src/app.py")[0].checks_pass


def test_a_version_managers_shim_does_not_loop(tmp_path, monkeypatch):
    shims = tmp_path / "shims"
    look_further = f'exec "$(PATH=$(echo "$PATH" | sed "s|{shims}:||") command -v python3)" "$@"'
    write("python3", f"#!/bin/sh\n{look_further}\n")(shims)
    (shims / "python3").chmod(0o755)
    monkeypatch.setenv("PATH", f"{shims}:{os.environ['PATH']}")
    found, _ = prove_last(build(fixed(UNITTEST, "")), UNITTEST.command, options={"timeout": 60})
    assert found.verdict is ProofVerdict.PROVEN


def test_links_in_the_checkout_bring_nothing_into_the_sandbox(home):
    need_sandbox()
    repo = build(fixed(UNITTEST, ""))
    write("private/key", "mock")(home)
    link("node_modules", home / "private")(repo.path)
    link("_version.py", home / "private/key")(repo.path)
    command = f"! cat node_modules/key && ! cat _version.py && ! cat {home}/private/key"
    assert prove_last(repo, f"{command} && ! touch ../../.git/HEAD", options={"sandboxed": True})[
        0
    ].checks_pass
