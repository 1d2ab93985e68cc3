import json
import socket
from pathlib import Path

import yaml


def read(forge, name):
    return yaml.safe_load(
        (forge.repo.path / f".git/smith/forge/{name}-definition.yaml").read_text()
    )


def commands(forge, category):
    return {
        each["name"]: each for each in read(forge, "system")["categories"][category]["commands"]
    }


def test_it_records_what_really_works_and_stays_local(forge, install, home, monkeypatch):
    broken = install("jq", 'test "$1" = --version && echo jq-9.8')
    install("claude", "echo '2.1.0 (Claude Code)'")
    (home / ".npmrc").write_text("registry=https://me:secret@npm.example.invalid/secret/\n")
    (home / ".docker").mkdir()
    (home / ".docker/config.json").write_text(json.dumps({"auths": {"hub.invalid": "secret"}}))
    forge.repo.commit({".claude/agents/mine.md": ""})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr("smithgit.forge.probe.mcp.PORTS", [taken.getsockname()[1]])
        forge("probe").check()
    assert len(read(forge, "system")["categories"]) == 7
    assert commands(forge, "file-ops")["find"]["tested"]
    jq = commands(forge, "json")["jq"]
    assert (jq["path"], jq["version"], jq["tested"]) == (str(broken), "9.8", False)
    mcp, agentic = read(forge, "mcp"), read(forge, "agentic")
    assert (mcp["registries"]["npm"], mcp["ports"]) == (["npm.example.invalid"], {"free": []})
    assert "secret" not in str(mcp) and not mcp["containers"]["docker"]["engine"]
    assert agentic["clients"]["claude"]["version"] == "2.1.0"
    assert agentic["deployment"]["agent"]["taken"] == ["mine"]
    assert forge.repo.git("status", "--porcelain", "--ignored") == ""


def test_additions_are_kept_and_changes_are_reported(forge, install):
    assert forge("probe", "--verify-only").status == 2
    assert forge("probe", "--categories", "nope").status == 2
    file = Path(forge.ask("probe", "--categories", "json,hashing")["system"]["path"])
    definition = read(forge, "system")
    assert list(definition["categories"]) == ["json", "hashing"]
    mine = install("mine", "true")
    definition["categories"]["own"] = {"commands": [{"name": "mine", "test": "mine", "note": "Hi"}]}
    file.write_text(yaml.safe_dump(definition | {"notes": "Ours"}))
    assert "system.categories.process is new" in forge("probe", "system", "--update").check().out
    assert read(forge, "system")["notes"] == "Ours"
    kept = commands(forge, "own")["mine"]
    assert (kept["tested"], kept["note"]) == (True, "Hi")
    forge("probe", "--verify-only").check()

    mine.unlink()
    before, run = file.read_text(), forge("probe", "--verify-only")
    assert (run.status, "mine.path is gone" in run.out, file.read_text()) == (1, True, before)
    file.write_text("categories: [x]\n")
    assert (forge("probe").status, file.read_text()) == (2, "categories: [x]\n")
