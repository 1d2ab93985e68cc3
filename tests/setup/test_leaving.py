"""What `uninstall` tells of that which stays."""

from smithgit.cli import main
from smithgit.setup import registry
from tests.runs.desk import Desk
from tests.support import need_sandbox


def test_a_run_is_listed_once_with_its_folder_and_a_moved_clone(repo, tmp_path, capsys):
    need_sandbox()
    desk = Desk.create(repo, tmp_path / "desk")
    desk.add("one")
    desk.run()
    registry.add(str(repo.path))
    (moved := tmp_path / "moved").mkdir()
    registry.add(str(moved))
    moved.rmdir()
    assert main.run(["uninstall"]) == 0
    out, err = capsys.readouterr()
    assert out == f"removed smithgit from {repo.path}\n"
    assert [line.split()[-1] for line in err.splitlines() if line.startswith("  ")] == ["waiting"]
    assert f"kept the runs' worktrees in {repo.path}.smith-runs;" in err
    assert f"found no clone at {moved}." in err
