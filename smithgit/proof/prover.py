"""Decides which runs a proof needs, and what they add up to."""

from __future__ import annotations

import re
from collections.abc import Sequence

from smithgit.model.proof import (
    Before,
    Check,
    Evidence,
    Loss,
    Method,
    Proof,
    ProofVerdict,
    Test,
    Withdrawal,
)
from smithgit.proof import compare, hunks, paths
from smithgit.proof.change import Change, Selection
from smithgit.proof.run import Outcome, Report, SuiteRun, as_test
from smithgit.proof.runs import Runs
from smithgit.support.wording import listed

Losses = dict[Test, Loss]

NAMES_TESTS = re.compile(r"test|spec\b|e2e|integration")
INSTALLED = re.compile(r"-packages/|/node_modules/|\.so$")


class Prover:
    def __init__(
        self, change: Change, runs: Runs, checks: Sequence[Check], base_checks: Sequence[Check]
    ) -> None:
        self._change, self._runs = change, runs
        self._checks, self._base_checks = checks, base_checks
        self._scope: Selection = None
        self._flaky: set[Test] = set()

    def prove(self, *, narrow: bool, hunk_seconds: float, fail_fast: bool) -> Proof:
        change = self._change
        proof = Proof(change.base.id, change.head.id, ProofVerdict.NO_TESTS)
        if narrow:
            head = self._changed_tests()
        else:
            head = self._runs.run("checks", change.head.files, self._checks, replay=False)
            proof = proof._replace(checks=tuple(report.result for report in head.reports))
        if change.is_prose:
            return proof._replace(verdict=ProofVerdict.PROSE)
        if fail_fast and not proof.checks_pass:
            return proof._replace(verdict=ProofVerdict.UNKNOWN, reason="a check failed")
        if not head.reports and not (self._base_checks and not narrow):
            return proof._replace(reason="no test changed" if self._checks else "no checks are set")

        if not narrow and any(report.failing for report in head.reports):
            # A command that stops at its first failure has not reached the other tests.
            head = self._runs.run("all the tests", change.head.files, self._checks)
        head, base = self._test_runs(head)
        if doubt := _cut_short(head, base, "the new code"):
            return proof._replace(
                verdict=ProofVerdict.UNKNOWN, reason=doubt, withdrawn=_stopped(base, head)
            )
        change.learn({test.file for run in (base, head) for test in run.outcomes})
        new_tests = self._new_tests_on_old_code()
        evidence = self._fails_before(base, head, new_tests)
        losses = {} if narrow else self._withdrawn(base, head, new_tests)
        methods = {report.result.method for report in head.reports or base.reports}
        proof = proof._replace(methods=tuple(sorted(methods)), edited=tuple(change.edited_tests()))
        verdict, reason = self._verdict(base, head, new_tests, evidence)
        if verdict is ProofVerdict.UNKNOWN and self._hides_itself(base, head):
            verdict = ProofVerdict.UNPROVEN
        if hunk_seconds and verdict.is_judged and not reason:
            tried = hunks.try_reverts(change, self._runs, self._checks, head, hunk_seconds)
            proof = proof._replace(hunks=tuple(tried))
        return proof._replace(
            verdict=verdict,
            reason=reason,
            fails_before=tuple(evidence) if verdict is ProofVerdict.PROVEN else (),
            withdrawn=tuple(Withdrawal(*each) for each in sorted(losses.items())),
            flaky=tuple(sorted(self._flaky)),
            ran_other_code=bool(self._runs.foreign),
        )

    def _changed_tests(self) -> SuiteRun:
        """Run the changed test files alone. Linters are spared where other checks cover them."""
        files = self._change.head.files
        self._scope = self._change.changed_test_files()
        likely = [check for check in self._checks if NAMES_TESTS.search(check.run)]
        run = self._runs.run("changed tests", files, likely, self._scope)
        if run.outcomes and self._scope & files.keys() <= {test.file for test in run.outcomes}:
            self._checks = self._base_checks = likely
            return run
        return self._runs.run("changed tests", files, self._checks, self._scope)

    def _hides_itself(self, base: SuiteRun, head: SuiteRun) -> bool:
        """Whether the base could be judged, so that the doubt is the change's own doing."""
        if not base.passed or _cut_short(base, head, "") or any(r.foreign for r in base.reports):
            return False
        if self._runs.foreign:  # An installed copy may be of the base, and pass for it there.
            return not any(map(INSTALLED.search, self._runs.foreign))
        return set(self._checks) != set(self._base_checks) or self._change.alters_runner

    def _test_runs(self, head: SuiteRun) -> tuple[SuiteRun, SuiteRun]:
        """Leave out the linters: that one objects to a mixed tree shows nothing."""
        linters = _linters(head.reports)
        # If a Makefile or a script changed, what looks like a linter may have run tests before.
        known = set() if self._change.support() else linters
        candidates = [check for check in self._base_checks if check not in known]
        base = self._runs.run("the base", self._change.base.files, candidates, self._scope)
        linters |= _linters(base.reports) - set(self._checks)
        linters -= {
            r.result.check for r in base.reports if r.result.method is not Method.EXIT_STATUS
        }
        self._checks = [check for check in self._checks if check not in linters]
        self._base_checks = [check for check in candidates if check not in linters]
        kept = ([r for r in run.reports if r.result.check not in linters] for run in (head, base))
        return SuiteRun(next(kept), self._scope), SuiteRun(next(kept), self._scope)

    def _narrowed(self, selected: Selection) -> Selection:
        if self._scope is not None:
            return self._scope if selected is None else selected & self._scope
        return selected if set(self._checks) == set(self._base_checks) else None

    def _new_tests_on_old_code(self) -> SuiteRun:
        change = self._change
        files = change.mix(code=change.base, tests=change.head)
        selected = self._narrowed(change.new_tests_to_replay())
        return self._runs.run("new tests, old code", files, self._checks, selected)

    def _fails_before(self, base: SuiteRun, head: SuiteRun, new_tests: SuiteRun) -> list[Evidence]:
        change = self._change
        found = list(compare.fails_before(change, base, head, new_tests))
        tests = {each.test for each in found}
        is_old = (
            t.file and t in base.outcomes and not change.is_edited(t.file, t.path[-1])
            for t in tests
        )
        if tests and all(is_old):
            # The change does not point at these tests, so their failure may have been chance.
            files = change.mix(code=change.base, tests=change.head)
            again = self._runs.run("rerun", files, self._checks, self._scope, again=True)
            self._flaky |= tests.intersection(again.passed)
        found = [each for each in found if each.test not in self._flaky]
        return sorted(found, key=lambda each: (list(Before).index(each.before), each.test))

    def _withdrawn(self, base: SuiteRun, head: SuiteRun, new_tests: SuiteRun) -> Losses:
        change, runs = self._change, self._runs
        files = change.mix(code=change.head, tests=change.base)
        selected = self._narrowed(change.old_tests_to_replay())
        old_tests = runs.run("old tests, new code", files, self._base_checks, selected)
        failing = compare.failing_as_written(change, base, head, old_tests)
        if failing:
            # All of them, since a test may need another file's tests to run before it.
            again = runs.run("rerun", files, self._base_checks, self._scope, again=True)
            still = compare.failing_as_written(change, base, head, again)
            failing = self._confirmed(old_tests, failing, still)

        lost = compare.no_longer_passing(change, base, head, new_tests, failing)
        # A check that is gone or reworded is judged above, by its old command.
        reworded = {as_test(check) for check in self._base_checks} - head.outcomes.keys()
        lost = {test: loss for test, loss in lost.items() if test not in reworded}
        if lost and (Loss.BROKEN in lost.values() or any(r.result.status for r in head.reports)):
            again = runs.run("rerun", change.head.files, self._checks, self._scope, again=True)
            still = compare.no_longer_passing(change, base, again, new_tests, failing)
            lost = self._confirmed(head, lost, still)
        return failing | lost

    def _confirmed(self, run: SuiteRun, first: Losses, second: Losses) -> Losses:
        failed = {test for test in first if run.outcome(test) is Outcome.FAILED}
        self._flaky |= failed - second.keys()
        return {test: loss for test, loss in second.items() if test in first}

    def _verdict(
        self, base: SuiteRun, head: SuiteRun, new_tests: SuiteRun, evidence: list[Evidence]
    ) -> tuple[ProofVerdict, str]:
        if foreign := self._runs.foreign:
            reason = f"the tests loaded {min(foreign)}, which is not this tree's code"
            return ProofVerdict.UNKNOWN, reason
        had_tests = any(map(paths.TEST_FILE.search, self._change.base.files))
        doubt = _cut_short(base, head, "the base") if had_tests else ""
        if evidence and not doubt:
            return ProofVerdict.PROVEN, ""
        if doubt := doubt or _cut_short(new_tests, head, "the old code"):
            return ProofVerdict.UNKNOWN, doubt
        is_silent = not any(each.outcomes or each.not_loaded for each in new_tests.reports)
        new_code = set(filter(self._change.is_code, self._change.head.files))
        new_code -= self._change.base.files.keys()  # its inline tests have no place in the old code
        if is_silent and any(new_tests.covers(t) and t.file not in new_code for t in head.passed):
            return (
                ProofVerdict.UNKNOWN,
                "the runner gave no results for the new tests on the old code",
            )
        reports = [*head.reports, *base.reports]
        if all(report.result.method is Method.EXIT_STATUS for report in reports):
            has_tests = self._change.has_tests
        else:
            has_tests = any(report.outcomes or report.not_loaded for report in reports)
        if not has_tests:
            return ProofVerdict.NO_TESTS, "the checks run no tests"
        if not head.passed and not base.passed:
            return ProofVerdict.UNKNOWN, "no test passes in a clean copy of either tree"
        for report in head.reports:
            for path in report.not_loaded:
                if base.outcome(Test(path or ".", ("",))) is Outcome.NOT_LOADED:
                    return (
                        ProofVerdict.UNKNOWN,
                        f"{path} cannot load in a clean copy of either tree",
                    )
        if mixed := self._change.inseparable():
            return ProofVerdict.UNKNOWN, f"{mixed[0]} may hold both the tests and their code"
        unrun = compare.uncollected(self._change, head)
        return ProofVerdict.UNPROVEN, f"no check runs those in {listed(unrun)}" if unrun else ""


def _linters(reports: list[Report]) -> set[Check]:
    """Beside a known runner, a check that gives no results and does not speak of tests."""
    opaque = [each.result.check for each in reports if each.result.method is Method.EXIT_STATUS]
    others = {check for check in opaque if not NAMES_TESTS.search(check.run)}
    return others if len(others) < len(reports) else set()


def _stopped(base: SuiteRun, head: SuiteRun) -> tuple[Withdrawal, ...]:
    """The checks that passed tests on the base, and are now cut short."""
    passing = {each.result.check for each in base.reports if SuiteRun([each]).passed}
    stopped = (each.result.check for each in head.reports if _cut_short(SuiteRun([each]), base, ""))
    return tuple(Withdrawal(as_test(check), Loss.BROKEN) for check in stopped if check in passing)


def _cut_short(run: SuiteRun, other: SuiteRun, code: str) -> str:
    """Why this run says less than the other, if it does."""
    methods = {report.result.check: report.result.method for report in other.reports}
    for result in (report.result for report in run.reports):
        if result.timed_out:
            return f"`{result.check.run}` ran out of time on {code}"
        expected = methods.get(result.check, result.method)
        if result.method is Method.EXIT_STATUS and result.status and expected is not result.method:
            return f"`{result.check.run}` failed on {code} before its tests began"
    return ""
