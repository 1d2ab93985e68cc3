"""The snapshot before a command and the comparison after it, against `git status`."""

import shutil
import time

from tests.benchmarks.harness import Job, compare, hook, wide_repo

STATUS = Job("git status", ["git", "status", "--porcelain"])
CALL = {"tool_name": "Bash", "tool_input": {"command": "./build"}}


def run(scratch):
    for files in (100, 100_000):
        measure(wide_repo(scratch / str(files), files), f"{files:,} files")


def measure(repo, size):
    def before(name, prepare=lambda: None, runs=10):
        job = hook(repo, f"{name}, {size}", "PreToolUse", **CALL)
        job.before = prepare
        compare(repo, job, STATUS, runs)
        return job

    def forget():
        shutil.rmtree(repo.path / ".git/smith/undo", ignore_errors=True)
        for slot in ("survey", "conversions"):
            (repo.path / ".git/smith/cache" / slot).unlink(missing_ok=True)

    before("First snapshot", forget)
    snapshot = before("Snapshot, unchanged")
    after = hook(repo, f"After a command, {size}", "PostToolUse", **CALL)
    after.before = lambda: snapshot.time(repo)
    compare(repo, after, STATUS, runs=10)
    compare(repo, hook(repo, f"Stop, with snapshots, {size}", "Stop"))

    repo.commit({".gitattributes": "* text=auto\n"})
    time.sleep(2)
    repo.git("status")
    before("First snapshot, text=auto", forget, runs=3)
    before("Snapshot, unchanged, text=auto")
    before("Snapshot, new index, text=auto", (repo.path / ".git/index").touch, runs=3)
