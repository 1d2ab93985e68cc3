import shutil
import time

import pytest

from smithgit.git import diffs, history, ids, objects, worktree
from smithgit.git.program import GitError


def test_only_questions_about_full_ids_are_remembered(plain, tmp_path):
    first = plain.git("rev-parse", "HEAD")
    git = plain.checkout.git.with_env({"GIT_TRACE": str(tmp_path / "trace")})
    assert git.file(first, "src/app.py") == git.file(first, "src/app.py")
    assert (tmp_path / "trace").read_text().count("cat-file") == 1

    assert git.file("HEAD", "src/app.py") == git.file(first, "src/app.py")
    plain.commit({"src/app.py": "changed"})
    assert git.file("HEAD", "src/app.py") == b"changed"


def test_a_missing_object_and_a_walk_past_refs_are_asked_about_again(plain):
    here, first = plain.checkout, plain.git("rev-parse", "HEAD")
    assert objects.read(here, [ids.blob_id(b"new")]) == [None]
    objects.write(here, "blob", b"new")
    assert objects.read(here, [ids.blob_id(b"new")])[0].content == b"new"

    assert history.walk(here.git, [first], not_in=["refs/tags"])
    plain.git("tag", "v1")
    assert not history.walk(here.git, [first], not_in=["refs/tags"])


def test_a_submodule_that_git_is_told_to_ignore_still_counts_as_changed(plain):
    first = plain.git("rev-parse", "HEAD")
    plain.git("update-index", "--add", "--cacheinfo", f"160000,{first},lib")
    old = plain.commit({".gitmodules": '[submodule "lib"]\npath = lib\nignore = all\n'})
    plain.git("update-index", "--cacheinfo", f"160000,{old},lib")
    assert diffs.between(plain.checkout.git, old, plain.commit({})) == ["lib"]


def test_messages_are_read_as_utf8_whatever_the_log_encoding(plain):
    commit = plain.commit({}, "Café")
    plain.git("config", "i18n.logOutputEncoding", "latin1")
    assert history.show(plain.checkout.git, [commit], "subject") == {commit: ["Café"]}


def half_made_worktree(repo, folder, name):
    """Leave this file as a command can find it during `git worktree add`."""
    repo.git("worktree", "add", "--detach", str(folder))
    file = repo.path / ".git/worktrees" / folder.name / name
    file.unlink(missing_ok=True)
    if name == "locked":
        file.symlink_to("gone")  # listed, and removed before it is read
    else:
        file.write_text("0" * 40 if name == "HEAD" else "")
    return file.parent


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("locked", "worktree list --porcelain"),
        ("commondir", "worktree list --porcelain"),
        ("commondir", "branch --force other"),
        ("HEAD", "rev-list --all"),
    ],
)
def test_a_command_waits_for_a_half_made_worktree(plain, tmp_path, monkeypatch, name, command):
    git = plain.checkout.git
    git("branch", "other")
    expected = git(*command.split())
    git_dir = half_made_worktree(plain, tmp_path / "new", name)
    monkeypatch.setattr(time, "sleep", lambda _: shutil.rmtree(git_dir))
    assert git(*command.split()) == expected and not git_dir.exists()


def test_a_broken_worktree_is_reported_and_no_other_failure_waits(plain, tmp_path, monkeypatch):
    pauses, git = [], plain.checkout.git
    monkeypatch.setattr(time, "sleep", pauses.append)
    assert git.run("add", "worktrees/one/HEAD.txt").status and not pauses
    half_made_worktree(plain, tmp_path / "new", "commondir")
    with pytest.raises(GitError, match="worktrees/new/commondir"):
        git("worktree", "list")


def test_a_hook_that_fails_with_the_same_words_runs_once(plain, tmp_path):
    said = "fatal: bad object worktrees/one/HEAD"
    plain.write({".git/hooks/pre-commit": f"#!/bin/sh\necho {said} | tee -a {tmp_path}/log; false"})
    (plain.path / ".git/hooks/pre-commit").chmod(0o755)
    assert worktree.try_commit(plain.checkout.git, "Change").status
    assert (tmp_path / "log").read_text() == f"{said}\n"
