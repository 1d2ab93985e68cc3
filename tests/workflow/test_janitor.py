from pathlib import Path

from smithgit.workflow import markers
from tests.support import Repo, begin, states


def archive(repo):
    return {each.branch: each.outcome for each in markers.scan_archive(repo.checkout)[0]}


def squash(repo, branch):
    repo.git("switch", "main")
    repo.git("merge", "--squash", branch)
    repo.try_commit({}).check()


def test_the_archive_keeps_the_commits_of_deleted_branches(repo):
    tips = {}
    for name in ("landed", "dropped", "open"):
        begin(repo.path, name, start="main")
        tips[name] = repo.commit({f"{name}.txt": "work\n"})
    squash(repo, "landed")
    repo.git("branch", "-D", "landed", "dropped")
    swept = [{"branch": "dropped", "state": "gone"}, {"branch": "landed", "state": "merged"}]

    assert repo.ask("janitor", "--dry-run") == {"swept": swept}
    assert archive(repo) == {}
    assert repo.ask("janitor") == {"swept": swept}
    assert [each["branch"] for each in repo.ask("list")] == ["open"]
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert [repo.git("cat-file", "-t", tip) for tip in tips.values()] == ["commit"] * 3


def test_work_in_a_removed_worktree_is_still_recognised(repo):
    other = Repo(Path(repo.ask("new", "Fix", "--kind", "bugfix", "--worktree")["worktree"]))
    other.try_commit({"fix.txt": "fixed\n"}).check()
    squash(repo, "fix")
    repo.git("worktree", "remove", other.path)
    repo.git("branch", "-D", "fix")
    assert states(repo.path) == {"fix": "merged"}


def test_it_runs_after_a_merge_and_on_stop_and_deletes_nothing(repo):
    other = Repo(Path(repo.ask("new", "One", "--kind", "bugfix", "--worktree")["worktree"]))
    other.commit({"one.txt": "1\n"})
    other.write({"unsaved.txt": "mine\n"})
    repo.git("merge", "--no-ff", "one")
    assert archive(repo) == {"one": "merged"}
    assert (other.read("unsaved.txt"), other.git("branch", "--show-current")) == ("mine\n", "one")

    begin(repo.path, "two")
    repo.commit({"two.txt": "2\n"})
    assert repo.hook("Stop") == {}
    squash(repo, "two")
    assert repo.hook("Stop") == {}
    assert archive(repo) == {"one": "merged", "two": "merged"}


def test_cancel_keeps_the_branch_and_closes_the_gate(repo):
    begin(repo.path, "fix")
    tip = repo.commit({"fix.txt": "half\n"})
    assert repo.ask("cancel") == {"branch": "fix", "state": "cancelled"}
    assert (repo.git("rev-parse", "fix"), repo.edit("fix.txt")) == (tip, "deny")
    assert repo.smith("cancel").status == 1


def test_a_renamed_branch_keeps_its_workflow(repo):
    begin(repo.path, "a")
    assert repo.edit("src/app.py") == "pass"
    repo.git("branch", "-m", "a/b")
    assert repo.edit("src/app.py") == "pass"
    repo.git("branch", "-m", "c")
    repo.git("branch", "-m", "d")
    repo.git("switch", "main")
    assert repo.ask("janitor") == {"swept": []}
    repo.git("branch", "--copy", "d", "copy")
    assert states(repo.path) == {"d": "active"}


def test_an_old_rename_does_not_capture_a_later_workflow(repo):
    repo.git("branch", "a")
    repo.git("branch", "-m", "a", "old")
    repo.commit({"news.txt": "1\n"})
    begin(repo.path, "a")
    repo.git("switch", "old")
    repo.git("branch", "-D", "a")
    assert (repo.edit("src/app.py"), states(repo.path)) == ("deny", {"a": "gone"})
