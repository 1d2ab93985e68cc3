"""The gate on edits and commits, in a small and a very wide repository."""

from tests.benchmarks.harness import Job, compare, hook, wide_repo
from tests.support import begin


def run(scratch):
    for files in (100, 100_000):
        measure(wide_repo(scratch / str(files), files), f"{files:,} files")


def measure(repo, size):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": f"{repo.path}/src/p0/m0.py"}}
    compare(repo, hook(repo, f"Before an Edit, denied, {size}", "PreToolUse", "deny", **edit))
    begin(repo.path, "fix")
    compare(repo, hook(repo, f"Before an Edit, passed, {size}", "PreToolUse", **edit))
    compare(repo, hook(repo, f"After an Edit, {size}", "PostToolUse", **edit))

    def change():
        repo.write({"src/p0/m0.py": repo.read("src/p0/m0.py") + "y = 1\n"})

    commit = ["commit", "--quiet", "-am", "Change"]
    hooked = Job(f"git commit with our hooks, {size}", ["git", *commit], before=change)
    plain = Job("without them", ["git", "-c", "core.hooksPath=/dev/null", *commit], before=change)
    compare(repo, hooked, plain, runs=10)
