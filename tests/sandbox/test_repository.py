"""A check can use git on the project, and finds none of our records by name."""

import sys
from pathlib import Path

import pytest

from smithgit import files, sandbox
from smithgit.sandbox import bubblewrap, policy, seatbelt
from smithgit.store.records import Collection
from tests.support import Repo, need, need_reftable, need_sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot replace a file")

ORDINARY = """
    git describe --tags --dirty; git ls-files; git status --short; git branch --show-current
    git log --format=%s%d; git diff --stat origin/HEAD; git symbolic-ref refs/remotes/origin/HEAD
"""
HOOKS = """\
repos:
  - repo: local
    hooks: [{id: show, name: show, entry: cat, language: system, files: py$, verbose: true}]
"""


@pytest.fixture(params=["files", "reftable"])
def main(request, tmp_path, monkeypatch):
    """Outside HOME, which is hidden anyway. It has a packed record, a loose one and a log."""
    need_sandbox()
    options = ["--ref-format=reftable"] if request.param == "reftable" else []
    if options:
        need_reftable(monkeypatch)
    main = Repo.create(tmp_path / "main", *options)
    main.git("config", "core.logAllRefUpdates", "always")
    main.commit({"app.py": "the_code\n", ".pre-commit-config.yaml": HOOKS}, "First")
    main.git("tag", "--annotate", "v1", "--message", "One")
    main.git("update-ref", "refs/remotes/origin/main", "HEAD")
    main.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    tickets = Collection(main.checkout, "tickets")
    tickets.create("t-hunter2", {"note": "hunter2"}, "Add")
    main.git("gc", "--quiet")
    main.git("fetch", "--quiet", ".", "refs/smith/tickets/t-hunter2")
    tickets.create("t-loose-hunter2", {"note": "hunter2"}, "Add")
    main.commit({"more.txt": "more\n"}, "Second")
    for name in ("work", "other"):
        main.git("worktree", "add", "--quiet", "-b", name, tmp_path / name)
    for each in main.checkout.worktrees():
        files.replace(f"{each.git_dir}/smith/sessions/log", b"hunter2")
    return main


@pytest.mark.parametrize("name", ["main", "work"])
def test_git_answers_as_outside_and_names_no_record(main, name):
    work = Repo(main.path.with_name(name))
    work.write({"app.py": "changed\n"})
    expected = work.run("sh", "-ec", ORDINARY).check().out
    assert sandbox.run(f"set -e; {ORDINARY}", work.path).tail == expected

    places = [main.path / ".git"]
    if main.path.is_relative_to(bubblewrap.TMP):
        places.append(bubblewrap.HOST_TMP / places[0].relative_to(bubblewrap.TMP))
    search = "git for-each-ref; git log --all --reflog -p"
    search += "".join(f"; grep -rs hunter2 {each}; find {each} -name *hunter2" for each in places)
    assert work.run("sh", "-c", search).out.count("hunter2") > 4
    found = sandbox.run(search, work.path).tail
    assert "refs/tags/v1" in found and "hunter2" not in found and "fatal" not in found


def test_pre_commit_runs(main):
    need("pre-commit")
    finished = sandbox.run("pre-commit run --all-files", main.path.with_name("work"))
    assert finished.status == 0 and "the_code" in finished.tail


def test_the_macos_profile_hides_the_loose_records():
    git = Path("/a/.git")
    rules = policy.Policy([git], [], [], {git / "refs": Path("/spare/refs")})
    _, profile, *words = seatbelt.arguments(rules)
    assert words[1::2] == [f"PATH0={git}", f"PATH1={git}/refs", f"PATH2={git}/refs/smith"]
    assert profile.endswith('(deny file-read-data (subpath (param "PATH2")))\n')
