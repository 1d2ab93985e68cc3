# pre-commit passes no deleted files and skips a hook that has none to pass, so the hooks that
# judge a whole commit or push always run, and ask git themselves.
- id: smith-gate
  name: smith gate
  description: Refuse a commit that no workflow allows.
  entry: git-smith-hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true # a passing hook's output is hidden otherwise, and with it every warning
  minimum_pre_commit_version: "3.2.0"

- id: smith-trailers
  name: smith trailers
  description: Name the workflow in the commit message.
  entry: git-smith-hook prepare-commit-msg
  language: python
  stages: [prepare-commit-msg, commit-msg]
  always_run: true
  minimum_pre_commit_version: "3.2.0"

- id: smith-janitor
  name: smith janitor
  description: Archive the workflows that a merge has completed.
  entry: git-smith-hook post-merge
  language: python
  stages: [post-merge]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

- id: smith-push
  name: smith push
  description: Refuse to push commits that hold secrets.
  entry: git-smith-hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

- id: smith-analyze
  name: smith analyze
  description: Lint the spec folders whose files changed.
  entry: git-smith analyze
  language: python
  stages: [pre-commit]
  files: ^((\.specify/|\.kiro/)?specs|\.specify/systems/[^/]+/features)/[^/._][^/]*/(spec|requirements|bugfix|plan|design|tasks|questions)\.md$
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: smith-verify
  name: smith verify
  description: Check in CI that a workflow accounts for every commit.
  entry: git-smith verify
  language: python
  stages: [manual]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
