"""What `done` and `rollback` commit, where a path is more than an edited file."""

import shutil

import pytest

from tests.steps.login import CODE, FOLDER
from tests.support import Repo

CHECKED = {".smith/config.yaml": "checks: ['true']\n"}


def code(repo, commit="HEAD"):
    return [line for line in repo.git("ls-tree", "-r", commit).split("\n") if FOLDER not in line]


def file_to_folder(repo):
    (repo.path / "src/app.py").unlink()
    repo.write({"src/app.py/main.py": "1\n"})


def folder_to_file(repo):
    shutil.rmtree(repo.path / "lib")
    repo.write({"lib": "1\n"})


def folder_to_symlink(repo):
    (repo.path / "lib").rename(repo.path / "shared")
    (repo.path / "lib").symlink_to("shared")


def outside_a_sparse_checkout(repo):
    repo.git("sparse-checkout", "set", "--sparse-index", "src", ".specify", ".smith")
    repo.write({"lib/a.py": "2\n", "far/new.py": "1\n"})


@pytest.mark.parametrize(
    "change", [file_to_folder, folder_to_file, folder_to_symlink, outside_a_sparse_checkout]
)
def test_a_change_of_shape_is_committed_and_rolled_back(building, change):
    before = building.commit(CHECKED | {"lib/a.py": "1\n"})
    change(building)
    building.ask("done", "T002", ".")
    assert building.git("status", "-s") == "" and code(building) != code(building, before)
    if change is outside_a_sparse_checkout:
        building.git("sparse-checkout", "reapply")
    building.ask("rollback", "T002")
    assert building.git("status", "-s") == "" and code(building) == code(building, before)


def test_a_submodule_moves_by_its_pointer_and_its_own_edits_earn_no_tick(building, tmp_path):
    library = Repo.create(tmp_path / "library")
    old = library.commit({"a.py": "1\n"})
    building.git("submodule", "add", "--quiet", library.path, "vendor")
    tasks = "- [ ] T001 Change `vendor/a.py` (FR-001, FR-002)\n"
    building.commit(CHECKED | {f"{FOLDER}/tasks.md": tasks})
    inner = Repo(building.path / "vendor")
    inner.write({"a.py": "2\n"})
    assert "the submodule vendor has" in building.smith("done", "T001", "vendor").err
    new = inner.commit({"a.py": "2\n"})
    building.ask("done", "T001")
    assert building.git("rev-parse", "HEAD:vendor") == new
    assert building.ask("rollback", "T001")["paths"] == ["vendor"]
    assert (building.git("rev-parse", "HEAD:vendor"), inner.read("a.py")) == (old, "2\n")


def test_an_untracked_file_stays_so_and_what_else_is_staged_stays_staged(building):
    building.commit({"local.log": "1\n"})
    building.git("rm", "--quiet", "--cached", "local.log")
    building.write(CODE | {".smith/notes": "1\n", "src/logout.py": "staged\n"})
    building.git("add", ".smith/notes", "src/logout.py")
    building.write(CODE | {".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    before = building.git("status", "-s"), building.git("ls-files", "--stage")
    assert building.smith("done", "T001").status == 1
    assert (building.git("status", "-s"), building.git("ls-files", "--stage")) == before
    (building.path / ".git/hooks/pre-commit").unlink()
    building.ask("done", "T001")
    assert building.git("status", "-s") == "A  .smith/notes"
    assert (building.git("ls-files", "local.log"), building.read("local.log")) == ("", "1\n")


def test_no_merge_is_concluded_and_no_conflict_is_committed(building):
    side = building.git("commit-tree", "main^{tree}", "-p", "main", "-m", "Side")
    building.git("merge", "--no-commit", side)
    building.write(CODE)
    assert "merge is in progress" in building.smith("done", "T001").err
    building.git("merge", "--abort")
    building.write({"src/app.py": "ours\n"})
    building.git("stash")
    head = building.commit({"src/app.py": "theirs\n"})
    building.run("git", "stash", "pop")
    assert "src/app.py has conflicts" in building.smith("done", "T001").err
    assert building.git("rev-parse", "HEAD") == head
