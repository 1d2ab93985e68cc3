"""Times one step at a time, and reads from git's own trace how much of it was git's."""

import json
import resource
import time
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

# One look at the working files cannot be avoided; a second could have been.
LOOKS = {"status", "diff", "diff-files", "diff-index", "ls-files"}
# These do what the command was asked for.
WORK = {
    *("add", "blame", "checkout", "clean", "commit", "fetch", "merge", "push"),
    *("reset", "restore", "switch", "worktree"),
}
SMITH = "_run_dashed_"  # how the trace names `git smith` itself


class Call(NamedTuple):
    name: str
    words: list[str]
    ms: float  # without the hooks and the programs that it started
    is_nested: bool  # below another git command, or one of its hooks

    @property
    def is_look(self):
        return self.name in LOOKS and not self.is_work

    @property
    def is_work(self):
        if self.is_nested:  # git's own helpers, such as pack-objects, but not our hooks' calls
            return self.words[1] not in ("-C", "rev-parse")
        # Without -u, read-tree only fills an index of ours.
        return self.name in WORK or (self.name == "read-tree" and "-u" in self.words)


class Timing(NamedTuple):
    ms: float
    cpu: float  # of the processes that ended meanwhile
    calls: list[Call]

    @property
    def unavoidable(self):
        look = max((call.ms for call in self.calls if call.is_look), default=0)
        return look + sum(call.ms for call in self.calls if call.is_work)

    @property
    def beyond(self):
        return self.ms - self.unavoidable


class Stopwatch:
    def __init__(self, trace):
        self.trace, self.timings = trace, {}
        self.env = {"GIT_TRACE2_EVENT": str(trace), "GIT_TRACE2_EVENT_NESTING": "1"}

    @contextmanager
    def timing(self, name):
        """Covers what is started with ``env``. Of steps that share a name, the best counts."""
        self.trace.write_text("")
        cpu, started = cpu_seconds(), time.perf_counter()
        yield
        spent = (time.perf_counter() - started) * 1000, (cpu_seconds() - cpu) * 1000
        taken = Timing(*spent, list(self._calls()))
        self.timings[name] = min(taken, self.timings.get(name, taken), key=lambda each: each.ms)

    def _calls(self):
        words, names, seconds = {}, {}, Counter()
        for event in map(json.loads, self.trace.read_text(errors="replace").splitlines()):
            process = event["sid"]
            match event["event"]:
                case "start":
                    words[process] = event["argv"]
                case "cmd_name":
                    names[process] = event["name"]
                case "exit":
                    seconds[process] += event["t_abs"]
                case "child_exit":
                    seconds[process] -= event["t_rel"]
        for process, name in names.items():
            if name != SMITH:
                is_nested = names.get(process.rpartition("/")[0], SMITH) != SMITH
                yield Call(name, words[process], max(seconds[process], 0) * 1000, is_nested)


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
