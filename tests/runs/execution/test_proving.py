"""Runs are proved, and judged by what they newly break."""

import sys

from smithgit.proof import Options
from smithgit.reports.status import runs
from smithgit.steps.range_proof import prove_range
from smithgit.tickets.operations import TicketDraft

BUGFIX = TicketDraft(kind="bugfix")
TESTS = """import unittest, shop
class Shop(unittest.TestCase):
    def test_a_red(self): self.assertEqual(1, 2)
    def test_price(self): self.assertEqual(shop.price, 1)
"""


def red_shop(desk):
    desk.repo.commit({"shop.py": "price = 1\n", "test_shop.py": TESTS})
    desk.configure(checks=[f"{sys.executable} -B -m unittest --failfast"])


def test_a_finding_goes_back_once_and_approval_accepts_it_for_ci(desk):
    red_shop(desk)
    trunk = desk.repo.git("rev-parse", "main")
    desk.add("prose", draft=BUGFIX, work="echo hi >README.md")
    bend = (
        "echo 'price = 20' >shop.py; sed 's/price, 1/price, 20/' test_shop.py >t; mv t test_shop.py"
    )
    id = desk.add("bend", draft=BUGFIX, work=bend)
    desk.run()
    assert [call for call in desk.calls() if "bend.work" in call] == ["bend.work.1", "bend.work.2"]
    assert "test_price (passes now, but fails as the base" in desk.prompt("bend.work.2")
    assert "test_a_red" in desk.prompt("bend.work.1")
    assert "<edited-tests>" in desk.prompt("bend.review.1")
    first = runs.inbox(desk.repo.checkout)[0]
    assert first.id == id and len(first.unaccepted) == 1
    assert first.checks[0]["already_failing"] == ["test_shop.py::Shop::test_a_red"]
    assert desk.approve(id) == "landed"
    desk.sync()
    in_ci = prove_range(desk.repo.checkout, f"{trunk}..main", list, Options())
    assert in_ci.accepted == first.unaccepted and not in_ci.findings
    assert not in_ci.newly_failing


def test_a_renamed_module_waits_for_the_person_and_costs_no_more_calls(desk):
    red_shop(desk)
    desk.configure(checks=[f"{sys.executable} -B -m unittest -k price"])
    rename = "mv shop.py store.py; sed 's/shop/store/' test_shop.py >t; mv t test_shop.py"
    desk.add("rename", draft=TicketDraft(kind="chore"), work=rename)
    desk.run()
    assert sorted(desk.calls()) == ["rename.review.1", "rename.work.1"]
    (waiting,) = runs.inbox(desk.repo.checkout)
    assert "cannot load on the new code" in waiting.unaccepted[0]
    assert "the proof found" not in desk.repo.smith("inbox").check().out


def test_a_run_earns_its_test_and_one_that_supersedes_it_is_flagged(desk):
    desk.repo.commit({"shop.py": "price = 1\n", "test_shop.py": TESTS})
    desk.configure(checks=[f"{sys.executable} -B -m unittest -k price"])
    work = "echo 'price = {0}' >shop.py; sed 's/price, [0-9]*/price, {0}/' test_shop.py >t"
    work += "; mv t test_shop.py"
    first = desk.add("twenty", work=work.format(20))
    desk.run()
    assert desk.approve(first) == "landed"
    desk.sync()
    (earned,) = desk.repo.ask("spec", "shop.py")["requirements"]
    assert earned["tests"] == ["test_shop.py::Shop::test_price"]

    spec = '"$SMITH_SPEC_DIR/spec.md"'
    mark = f"sed 's|is there.|is 300. (supersedes {earned['id']})|' {spec} >t; mv t {spec}"
    desk.add("more", plan=mark, work=work.format(300))
    desk.run()
    (waiting,) = runs.inbox(desk.repo.checkout)
    assert waiting.supersedes == [f'{earned["id"]} "It is there."'] and waiting.unaccepted
    assert "more.work.2" not in desk.calls()


def test_a_red_test_hides_no_new_failure(desk):
    red_shop(desk)
    id = desk.add("one", draft=BUGFIX, work="echo 'price = 20' >shop.py")
    desk.configure(checks=[f"{sys.executable} -B -m unittest -f"], limits={"run": {"attempts": 1}})
    desk.run()
    assert desk.states(id) == ["failed"]
    assert "Newly failing: test_shop.py::Shop::test_price" in desk.ticket(id).run.rework


def test_a_red_test_hides_no_later_part_of_its_check(desk):
    red_shop(desk)
    check = f"{sys.executable} -B -m unittest && test ! -e one.txt"
    desk.configure(checks=[check], limits={"run": {"attempts": 1}})
    id = desk.add("one")
    desk.run()
    assert desk.states(id) == ["failed"]


def test_without_test_results_a_red_check_blames_no_run(desk):
    desk.configure(checks=["false"])
    id = desk.add("one")
    assert not desk.run().halt and desk.approve(id) == "landed"


def test_a_failure_is_run_again(desk):
    only_in_a_copy = "pwd | grep -q /proof-"
    desk.configure(checks=[f"test ! -e one.txt || {only_in_a_copy}"])
    id = desk.add("one")
    desk.run()
    assert desk.states(id) == ["waiting"] and "one.work.2" not in desk.calls()
