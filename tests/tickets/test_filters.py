"""Listing a part of the tickets."""

import time

from tests.tickets.helpers import add, force


def test_filters_combine(plain, monkeypatch):
    with monkeypatch.context() as long_ago:
        long_ago.setattr(time, "time", lambda: 1_600_000_000)
        force(plain, add(plain, "old"), state="done")
    force(plain, add(plain, "new"), state="done")
    force(plain, add(plain, "failed"), state="failed")
    add(plain, "tax", "idea", priority="high", body="Round it.\r\nSystem: system-02-billing\r\n")
    add(plain, "mail", "idea", body="Also affects: shop, Billing")
    add(plain, "other", "idea", priority="high", body="Not the system: billing")

    def titles(view, *options):
        return [each["title"] for each in plain.ask(view, "list", *options)]

    ended = ("--state", "done", "--state", "failed")
    assert titles("queue", *ended, "--since", "week") == ["new", "failed"]
    assert titles("todo", "--state", "Done", "--since", "2020") == ["old", "new"]
    assert titles("bank", "--system", "billing") == ["tax", "mail"]
    assert titles("bank", "--system", "billing", "--priority", "high") == ["tax"]
    assert titles("todo", "--since", "today") == []
    wrong = plain.smith("queue", "list", "--state", "completed")
    assert wrong.status == 2 and "done" in wrong.err
