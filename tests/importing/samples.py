"""Small projects in the other tools' formats. All of it is invented."""

import hashlib

VAULT = ".smith/vault"
TOKEN = "ghp_" + "k3Jf8Qw1Zr7Ty2Ui9Op4As6Df0Gh5Jk8Lz1X"

EXPORT = f"""---
task: Export: close #12
branch: "012-export"
spec_path: specs/012-export/
complexity: autonomous
status: queued
priority: High  # by Friday
depends_on:
  - 011-tax.md
scheduled_for: "2031-05-04T02:00:00Z"
created: 2026-05-02T09:10:00
---
## Context
Push with {TOKEN}.
"""
LAYOUT_A = """# Ledger: Patterns
What has worked for this project so far, in the order of confidence.
<!-- For example:
**Title:** A placeholder
-->
---
**Title:** Freeze the clock
**Date:** 2026-05-02
**Category:** testing
**Confidence:** medium
**Source reflections:** 3
**Context:** Billing tests.
**Pattern:** Pass the date in.
Context: never read it twice.
**Evidence:**
- 2026-04-01 -- flaky at midnight
- 2026-05-02 -- and at month's end
**Related:** See antipatterns.md: 'Floats for money'
---
"""
LAYOUT_B = """# Antipatterns

## Floats for money

- **Date:** 2026-04-20
- **Category:** Implementation
- **Confidence:** HIGH
- **Observations:** 2
- **Source reflections:** 2026-04-01, 2026-04-20

### Context
Invoice totals.

### Pattern
They lose cents:
```yaml
---
## not an entry
```

## Retry without a pause
- **Source reflections**: 2026-04-01, 2026-04-02
- **Date**: 2026-04-02
### Pattern
It floods the server.
"""
APP = "class Cart:\n    def total(self):\n        return 0\n"
META = f"""# src/cart.py
Hash: 0
**Description:** Holds a shopper's basket.
Described-Against-Hash: {hashlib.sha256(APP.encode()).hexdigest()}

## Classes
- `Cart` (line 1)
  - `total` (line 2)
    Id: 4f
    Description: Sums the prices.
"""
SMITH = {
    f"{VAULT}/queue/012-export.md": EXPORT,
    f"{VAULT}/queue/2026-05-03_101500-pick-a-logo.md": "---\ncomplexity: interactive\n---\nAsk.",
    f"{VAULT}/queue/.batch-progress.md": "3 of 4",
    f"{VAULT}/queue/history/011-tax.md": "---\ndescription: Add tax\nstatus: completed\n---\n",
    f"{VAULT}/queue/history/010-sso.md": "# Add SSO\n\n**Status:** failed\n",
    f"{VAULT}/queue/history/batch-1.md": "# A report",
    f"{VAULT}/bank/2026-05-01_080000-dark.md": '---\nid: BANK-007\ntitle: "Dark theme"\n---\n',
    f"{VAULT}/bank/archive/2026-04-01_080000-fax.md": "---\ntitle: Fax\nstatus: banked\n---\n",
    f"{VAULT}/todo/todo-2026-05-02.md": "## Items\n- [x] `TODO-001` Renew the domain\n"
    "- [~] `TODO-002` Call the printer → 2026-05-04\n- [~] TODO-003: Order ink -> 2099-01-05\n",
    f"{VAULT}/todo/todo-2026-05-04.md": "- [ ] `TODO-001` Call the printer (deferred from 05-02)\n",
    f"{VAULT}/ledger/patterns.md": LAYOUT_A,
    f"{VAULT}/ledger/antipatterns.md": LAYOUT_B,
    f"{VAULT}/ledger/edge-cases.md": "# Edge cases\n\n## Entries\n\n_No entries yet._\n",
    f"{VAULT}/ledger/meta.yaml": "config:\n  medium_confidence_demote_days: 120\n",
    f"{VAULT}/sessions/2026-05-02_091000.md": f"> Use {TOKEN}",
    ".smith/config.json": '{"_comment": "x", "context_budget": {"max_file_kb": 80},\n'
    '\t"ledger": {"enabled": true, "auto_reflect": false, "max_retries": 2,},\n'
    '"security": {"production_domains": ["shop.example"], "warn_only_mode": false}}',
    ".smith/index/config/system-paths.json": '{"rules": [{"prefix": "src/", "system": "shop"}]}',
    ".smith/index/config/context-manifest.json": '{"smith-debug": {"navigator": false, '
    '"system_specs": "all_frontmatter", "vault": {"sessions": 2}}}',
    ".smith/index/files/src/cart.py.meta": META,
    "src/cart.py": APP,
}


def speckit(folder, mark=" "):
    return {
        f"{folder}/spec.md": "# Feature Specification: Export notes\n\n- **FR-001**: It exports.\n",
        f"{folder}/plan.md": "# Plan\n\nOne function.\n",
        f"{folder}/tasks.md": f"- [X] T001 Add src/a.py\n- [{mark}] T002 Add src/b.py\n",
    }


def numbered(folder, title):
    """The shape that Kiro and Smart Ralph share."""
    return {
        f"{folder}/requirements.md": f"# Requirements: {title}\n\n### Requirement 1: Search\n\n"
        "#### Acceptance Criteria\n1. WHEN I search THEN the system SHALL list notes\n",
        f"{folder}/design.md": "# Design\n\nAn index.\n",
        f"{folder}/tasks.md": "- [x] 1.1 Add the index\n- [ ] 1.2 Add the box\n",
    }


SMITHS = ".aiwg/smiths"
AIWG = {
    f"{SMITHS}/toolsmith/catalog.yaml": 'capability_index:\n  "greet somebody": hello\n',
    f"{SMITHS}/toolsmith/tools/hello.yaml": "name: hello\ndescription: Say hello\nauthor: smith\n"
    "script_path: ../scripts/hello.sh\n"
    "tests:\n  - {name: Greets, command: ./hello.sh, expect_contains: hello}\n",
    f"{SMITHS}/toolsmith/scripts/hello.sh": "#!/bin/bash\nset -euo pipefail\necho hello\n",
    f"{SMITHS}/mcpsmith/tools/adder.yaml": "description: Add numbers\nmcp: {tool_name: add}\n"
    "tests:\n  - {name: Adds, input: {a: 1, b: '2'}}\n",
    f"{SMITHS}/mcpsmith/implementations/adder/index.mjs": "// a server\n",
    f"{SMITHS}/agentsmith/specs/critic.yaml": "name: critic\ndescription: Review prose\n",
    ".claude/agents/critic.md": "---\nname: critic\ndescription: Review prose\n---\nBe kind.\n",
}
