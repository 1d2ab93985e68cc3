"""An install whose receipt or scripts are lost, or whose folders the shell no longer names."""

import json
import shutil

import pytest

from smithgit.setup import clone, copies, machine, receipts, registry, user
from smithgit.setup.clients import claude, codex
from tests.setup.helpers import faults, snapshot
from tests.setup.installing import CONFIG, EVERYTHING, SETTINGS, command_in, findings, fire
from tests.support import ROOT


@pytest.fixture
def synced(me, tmp_path):
    """Claude Code's settings, as dotfiles bring them from a machine with another home."""
    other = tmp_path / "it's elsewhere"
    other.mkdir()
    me.smith("install", env={"HOME": str(other)}).check()
    me.write({SETTINGS: (other / SETTINGS).read_bytes()})
    shutil.rmtree(other)


@pytest.fixture
def moved(me):
    return {
        name: str(me.path / name) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME")
    }


def write_receipt_in_first_format():
    stored = json.loads(receipts.path().read_bytes())
    parts = sorted({part for part, _, _ in stored.pop("places")})
    receipts.path().write_text(json.dumps(stored | {"format": 1, "parts": parts}))


@pytest.mark.parametrize("mending", [["update"], ["doctor", "--fix"]])
def test_hooks_whose_launcher_is_gone_say_so_and_are_mended(synced, me, plain, mending):
    clone.initialise(plain.checkout)
    assert '"deny"' in fire(command_in(plain.path / claude.LOCAL), plain).check().out
    blocked = fire(command_in(me.path / SETTINGS), plain)
    assert (blocked.status, "git smith update" in blocked.err) == (2, True)
    [found] = findings(me, "install")
    assert (found["fix"], "which is gone" in found["message"]) == (machine.UPDATE, True)

    assert "replaced" not in me.smith(*mending).check().err
    assert faults(plain) == {}
    assert '"deny"' in fire(command_in(me.path / SETTINGS), plain, tool_use_id=1).check().out
    assert not (me.path / ".codex/hooks.json").exists()


@pytest.mark.parametrize("first", [None, "install", "update"])
@pytest.mark.parametrize(
    "lose", [lambda: shutil.rmtree(registry.folder()), lambda: receipts.path().unlink()]
)
def test_what_is_ours_is_known_without_the_receipt(me, lose, first):
    user.install(EVERYTHING, as_resident=True)
    lose()
    assert faults(me) == {"install": machine.UPDATE}
    if first:
        assert me.ask(first) == {"changed": [], "kept": [], "notes": []}
        assert faults(me) == {}
    assert me.ask("uninstall")["kept"] == []
    ours = [path for path in me.path.rglob("*") if path.is_file() and b"smith" in path.read_bytes()]
    assert ours == [] and not list(me.path.glob(".*/skills/*"))


def test_install_replaces_the_resident_gate_of_another_machine(me):
    user.install([user.HOOKS], as_resident=True)
    me.write({CONFIG: me.read(CONFIG).replace(str(me.path), "/gone")})
    user.install([user.HOOKS])
    assert codex.has_gate() and "/gone" not in me.read(CONFIG)


def test_skills_that_came_another_way_are_no_install(me):
    shutil.copytree(ROOT / "claude-hooks/skills", me.path / ".claude/skills")
    before = snapshot(me.path)
    assert (faults(me), me.ask("update")["changed"], me.ask("uninstall")["changed"]) == ({}, [], [])
    assert snapshot(me.path) == before


@pytest.mark.parametrize("link", ["skills", "skills/smith"])
def test_originals_behind_a_link_are_never_ours(me, monkeypatch, tmp_path, link):
    plugin = shutil.copytree(ROOT / "claude-hooks", tmp_path / "plugin")
    monkeypatch.setattr(copies.files, "bundled", lambda name: str(plugin))
    (me.path / ".claude" / link).parent.mkdir(parents=True)
    (me.path / ".claude" / link).symlink_to(plugin / link)
    before = snapshot(plugin)
    assert user.install([user.SKILLS]).kept == user.uninstall().kept == {}
    assert snapshot(plugin) == before


def test_an_install_with_another_state_folder_is_pointed_to(me):
    me.smith("install", env={"XDG_STATE_HOME": str(me.path / "state")}).check()
    [found] = findings(me, "install")
    assert found["fix"].endswith(f"XDG_STATE_HOME={me.path}/state")
    assert me.ask("update")["changed"] == []


@pytest.mark.parametrize("is_first_format", [False, True])
def test_later_commands_act_on_the_folders_that_were_installed_into(me, moved, is_first_format):
    me.write({"CLAUDE_CONFIG_DIR/.claude.json": "{}"})
    before = snapshot(me.path)
    me.smith("install", "--resident", env=moved).check()
    if is_first_format:
        write_receipt_in_first_format()
    assert user.outdated() == []
    lost = me.path / "CLAUDE_CONFIG_DIR/.claude.json"
    lost.write_text("{}")
    assert findings(me, "install")[0]["message"] == f"missing or outdated: {lost}"
    assert me.ask("update")["changed"] == [str(lost)]
    assert not any((me.path / name).exists() for name in (".claude", ".claude.json", ".codex"))
    assert me.ask("uninstall")["kept"] == []
    assert snapshot(me.path) == before


def test_a_receipt_in_the_first_format_serves_the_usual_folders(me):
    before = snapshot(me.path)
    user.install(EVERYTHING)
    places = receipts.read().places
    write_receipt_in_first_format()
    assert receipts.read().places == places
    user.uninstall()
    assert snapshot(me.path) == before


def test_each_folder_keeps_its_own_parts_until_it_is_deleted(me, moved):
    user.install(EVERYTHING, as_resident=True)
    me.smith("install", "--no-hooks", env=moved).check()
    assert user.install([]).changed == []
    assert not (me.path / "CLAUDE_CONFIG_DIR/settings.json").exists()
    me.smith("install", env=moved).check()
    assert codex.gate_path().exists()
    shutil.rmtree(me.path / "CODEX_HOME")
    assert user.outdated() == []


def test_another_path_to_the_same_folder_is_no_second_install(me, monkeypatch):
    user.install(EVERYTHING)
    (me.path / "link").symlink_to(me.path / ".claude")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(me.path / "link"))
    assert user.outdated() == []
