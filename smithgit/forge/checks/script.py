"""A tool: a shell script in strict mode that passes shellcheck and its tests."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from smithgit import processes
from smithgit.errors import Refusal
from smithgit.forge import bundle
from smithgit.forge.bundle import Bundle
from smithgit.forge.checks import trials
from smithgit.forge.proofs import Proof
from smithgit.forge.spec import Spec

SHEBANG = re.compile(r"#!.*?\b(bash|sh|dash)\b(.*)")
SET = re.compile(r"\s*set\s+(.*)")
LETTERS = {"e": "errexit", "u": "nounset"}
IDLE_STATUSES = (97, 0)  # a failure that no test expects, and a success
# Following a sourced file by a computed path is no fault of the script.
SHELLCHECK = "shellcheck --norc --severity=warning --exclude=SC1090 --format=gcc --".split()


def check(spec: Spec, bench: Path, proof: Proof) -> Proof:
    first, _, rest = (bench / spec.script_path).read_text("utf-8", "replace").partition("\n")
    if not (shebang := SHEBANG.match(first)):
        hint = "start it with: #!/usr/bin/env bash"
        raise trials.failure(spec, f"{spec.script_path} is not a shell script", hint=hint)
    # Older POSIX shells have no pipefail.
    wanted = {"errexit", "nounset"} | ({"pipefail"} if shebang[1] == "bash" else set())
    if not wanted <= options_set(f"set {shebang[2]}\n{rest}"):
        line = "set -euo pipefail" if shebang[1] == "bash" else "set -eu"
        cause = f"{spec.script_path} is not in strict mode"
        raise trials.failure(spec, cause, hint=f"put this before its first command: {line}")
    content = bundle.read(bench)  # before the tests leave their files there
    passed = ["strict mode", _shellcheck(spec, bench), *trials.run(spec, bench)]
    if all(_passes_idle(spec, bench, content, status) for status in IDLE_STATUSES):
        cause = f"the tests pass even when {spec.script_path} does nothing"
        hint = f"add a test that runs ./{spec.script_path} and checks its status or its output"
        raise trials.failure(spec, cause, hint=hint)
    return proof._replace(passed=proof.passed + passed)


def _passes_idle(spec: Spec, bench: Path, content: Bundle, status: int) -> bool:
    """Whether the tests miss that the script exits at once. Reading its text is no test."""
    script = content[spec.script_path]
    idle = script._replace(content=script.content.replace(b"\n", b"\nexit %d\n" % status, 1))
    fresh = bench.with_name(f".idle-{status}") / bench.name
    bundle.write(content | {spec.script_path: idle}, fresh)
    try:
        trials.run(spec, fresh)
    except Refusal:
        return False
    return True


def options_set(script: str) -> set[str]:
    """The shell options that are on when the script's first real command runs."""
    found: set[str] = set()
    for statement in re.split(r"[;\n]|&&", re.sub(r"(?m)(?:^|\s)#.*", "", script)):
        if setting := SET.match(statement):
            for sign, letters, name in re.findall(r"([-+])(\w+)(?:(?<=o)\s+(\w+))?", setting[1]):
                named = {name, *(LETTERS.get(letter, "") for letter in letters)} - {""}
                found = found | named if sign == "-" else found - named
        elif not re.match(r"\s*(?:$|\w+=|(?:shopt|export|readonly|umask)\s)", statement):
            break
    return found


def _shellcheck(spec: Spec, bench: Path) -> str:
    if not shutil.which(SHELLCHECK[0]):
        return "shellcheck skipped: not installed"
    done = processes.run([*SHELLCHECK, spec.script_path], bench, os.environ, timeout=60)
    if done.status:
        raise trials.failure(spec, "shellcheck objects", done.tail)
    return "shellcheck"
