import json
import random

from smithgit.memory import log, sessions, usage
from tests.clients import drive
from tests.secrets import planted
from tests.support import ROOT, begin


def reply(id_, output, branch="main"):
    used = {"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 1000}
    message = {"id": id_, "usage": used, "content": [{"type": "text", "text": "é"}]}
    return {"type": "assistant", "gitBranch": branch, "message": message}


def lines(*events):
    return "".join(f"{json.dumps(event, ensure_ascii=False)}\n" for event in events).encode()


def totals(repo, branch=None):
    usage.catch_up(repo.checkout)
    return sessions.totals(sessions.entries(repo.checkout, branch))


def test_a_transcript_counts_once_wherever_it_is_cut(repo, tmp_path):
    odd = [{"type": "assistant", "message": {"usage": None}}, ["usage"], {"usage": 1}]
    whole = lines(reply("a", 1), reply("a", 20), *odd, reply("b", 30)) + b'{"usage": \xff\n'
    whole += lines(reply("c", 50)) + lines(reply("d", 1))[:-9]
    for seed in range(10):
        file = tmp_path / f"{seed}.jsonl"
        for size in [*sorted(random.Random(seed).sample(range(len(whole)), 8)), len(whole)]:
            file.write_bytes(whole[:size])
            usage.follow(repo.checkout, f"s{seed}", str(file))
        found = sessions.totals(sessions.of_session(repo.checkout, f"s{seed}"))
        assert (found.tokens, found.cost, found.unpriced) == (3400, None, 1)


def test_a_cost_written_after_the_last_hook_is_shared_among_branches(repo, tmp_path):
    file = tmp_path / "s.jsonl"
    file.write_bytes(lines(reply("a", 0, "one"), reply("b", 0, "two"), reply("c", 0, "two")))
    usage.follow(repo.checkout, "s", str(file))
    file.write_bytes(file.read_bytes() + lines({"type": "cost-state", "totalCostUSD": 3}))
    assert (totals(repo, "one").cost, totals(repo, "two").cost, totals(repo).unpriced) == (1, 2, 0)
    file.write_bytes(file.read_bytes() + lines(reply("d", 0)))
    assert totals(repo)[3:] == (3, 1)


def test_claude_code_is_briefed_and_logged_with_its_own_figures(repo):
    token = planted.secrets()[0][0]
    helper = {"subagent_type": "general-purpose", "description": "Look", "prompt": "LOOK"}
    turns = [
        drive.write(repo, "a.txt", "early"),
        drive.bash("git smith new Fix --kind bugfix"),
        drive.write(repo, "a.txt", "hi"),
        drive.read(repo, "src/app.py"),
        drive.bash(f"echo b > b.txt; ls {token}"),
        {"tool": "Agent", "input": helper | {"run_in_background": False}},
        drive.DONE,
    ]
    script = {"turns": turns, "threads": {"LOOK": [{"text": "It is in app.py"}]}}
    first = drive.claude(repo, script, prompt=f"Use {token}")
    assert first.model_saw("No workflow is active on main")
    session = first.run.json["session_id"]
    seen = {(entry.kind, entry.gist) for entry in sessions.find(repo.checkout, session).entries}
    assert seen >= {
        ("prompt", "Use [redacted]"),
        ("denial", "a.txt"),
        ("edit", "a.txt"),
        ("edit", "b.txt"),
        ("read", "src/app.py"),
        ("command", "(failed) echo b > b.txt; ls [redacted]"),
        ("tool", "Agent"),
        ("subagent", "It is in app.py"),
        ("response", "done"),
    }
    assert totals(repo)[2:] == (8 * 110, round(first.run.json["total_cost_usd"], 6), 0)

    compacted = drive.claude(repo, [], "--resume", session, prompt="/compact")
    starts = [e.fields["source"] for e in sessions.find(repo.checkout, session).of("start")]
    assert starts == ["startup", "resume", "compact"], compacted.run.out
    assert drive.claude(repo, [], "--resume", session).model_saw("is in its build phase")


def test_codex_is_briefed_and_logged_with_an_unknown_cost(repo):
    begin(repo.path, "fix")
    hooks = (ROOT / "claude-hooks/hooks/hooks.json").read_text()
    plugin = str(ROOT / "claude-hooks")
    (repo.path.parent / "home/.codex").mkdir()
    (repo.path.parent / "home/.codex/hooks.json").write_text(
        hooks.replace("${CLAUDE_PLUGIN_ROOT}", plugin)
    )
    patch = "*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch\n"
    script = [
        {"tool": "apply_patch", "input": patch},
        {"tool": "exec_command", "input": {"cmd": "ls"}},
    ]
    run = drive.codex(repo, script, "--dangerously-bypass-hook-trust", "-s", "workspace-write")
    assert run.model_saw("The bugfix on fix is in its build phase")
    session = sessions.find(repo.checkout, "last")
    seen = {(entry.kind, entry.gist) for entry in session.entries}
    assert seen >= {("prompt", "go"), ("edit", "new.txt"), ("command", "ls"), ("response", "done")}
    assert session.of("start")[0].fields["client"] == "codex"
    assert totals(repo)[2:] == (330, None, 1)


def test_one_unpriced_call_of_a_node_leaves_the_sum_open(repo):
    for cost in (None, 0.5):
        log.spent(repo.checkout, "run", "work", 100, cost)
    totals = sessions.totals(sessions.entries(repo.checkout))
    assert (totals.tokens, totals.cost, totals.unpriced) == (200, 0.5, 1)
