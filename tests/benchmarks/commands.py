"""The hook before a shell command, against a bare Python and against cc-safety-net."""

import shutil

from tests.benchmarks.harness import Job, compare, hook, wide_repo

SHORT = "git status --short | head -20"
LONG = " && ".join(f"grep -n 'name {n}' src/p0/m{n}.py | sort | head -5" for n in range(85))


def run(scratch):
    repo = wide_repo(scratch, 100)
    peer = shutil.which("cc-safety-net")
    for size, command in (("a short", SHORT), (f"a {len(LONG) / 1024:.0f} KB", LONG)):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        ours = hook(repo, f"Before {size} read-only command", "PreToolUse", **call)
        compare(repo, ours)
        if peer:
            theirs = Job("cc-safety-net", [peer, "hook", "--claude-code"], ours.stdin)
            compare(repo, ours, theirs, runs=20)
    if not peer:
        print("Put cc-safety-net on PATH to compare with it.")
