"""A small feature for the tests of the build."""

import json

FOLDER = ".specify/specs/login"
SPEC = """# Login
## Requirements
- **FR-001**: Users sign in with a password.
- **FR-002**: Users sign out.
## Acceptance
- **AC-1** (FR-001): A wrong password signs nobody in.
- **AC-2** (FR-002): Signing out ends the session.
"""
TASKS = """- [ ] T001 [P] Add the form in `src/login.py` (FR-001)
  - Verify: `grep -q password src/login.py`
- [ ] T002 [P] Add the button in `src/logout.py` (FR-002)
- [ ] T003 [VERIFY] Go through both (FR-001, FR-002) (depends on T001, T002)
"""
CODE = {"src/login.py": "password = input()\n", "src/logout.py": "session = None\n"}


def build(repo):
    repo.write(CODE)
    repo.ask("done", "T001")
    repo.ask("done", "T002")
    repo.ask("done", "T003", "--evidence", "Signed in and out")


def grades(*met):
    items = [{"id": f"AC-{n}", "met": each, "evidence": "Seen"} for n, each in enumerate(met, 1)]
    return json.dumps({"items": items})
