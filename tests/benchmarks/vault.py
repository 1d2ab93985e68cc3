"""The hooks with logging on: around an Edit and a command, on a prompt, and at a stop."""

import json
import time
from functools import partial

from smithgit.memory import log
from tests.benchmarks.harness import Job, compare, hook, wide_repo
from tests.secrets import planted


def run(scratch):
    repo = wide_repo(scratch / "repo", 1000, workflow=True)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": f"{repo.path}/src/p0/m0.py"}}
    look = {"tool_name": "Bash", "tool_input": {"command": "git status --short && ls src"}}
    for name, call in (("an Edit", edit), ("a read-only command", look)):
        before = hook(repo, f"Before {name}", "PreToolUse", **call)
        compare(repo, before)
        after = hook(repo, f"After {name}", "PostToolUse", **call)
        after.before = partial(begin_call, repo, before, call is edit)
        compare(repo, after)

    prompts = {
        "A plain prompt": "How does the password reset work? See https://example.invalid/a?b=1",
        "A prompt with a token": f"Deploy with GITHUB_TOKEN={planted.secrets()[0][0]}",
    }
    for name, prompt in prompts.items():
        compare(repo, hook(repo, name, "UserPromptSubmit", prompt=prompt))

    transcript = scratch / "transcript.jsonl"
    stop = hook(repo, "Stop, after 20 calls", "Stop", transcript_path=str(transcript))
    stop.before = lambda: add_turn(transcript)
    compare(repo, stop)
    compare(repo, hook(repo, "Session start", "SessionStart", "build phase"), runs=10)

    for number in range(50_000):
        log.record(repo.checkout, f"s{number // 500}", "command", text=f"pytest -k case{number}")
    for command in (["search", "case49999"], ["report"]):
        compare(repo, Job(f"{command[0]}, 50,000 entries", ["git", "smith", *command]), runs=3)


def begin_call(repo, before, edits):
    before.time(repo)
    if edits:
        repo.write({"src/p0/m0.py": f"x = {time.time_ns()}\n"})


def add_turn(transcript):
    with transcript.open("a") as file:
        for _ in range(20):
            content = [{"type": "text", "text": "word " * 400}]
            message = {"id": str(file.tell()), "content": content, "usage": {"input_tokens": 9}}
            print(json.dumps({"type": "assistant", "message": message}), file=file)
            print(json.dumps({"type": "user", "message": {"content": "x" * 8000}}), file=file)
