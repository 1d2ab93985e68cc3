# Written by git smith ci. Remove this line to keep your edits from being replaced.
name: smith

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SMITH_SOURCE: %source

jobs:
  verify:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "${SMITH_SOURCE:?}"
      - run: git smith verify "$BASE..HEAD"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}

  queue:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    strategy:
      fail-fast: false
      matrix:
        worker: %numbers
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install the sandbox
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: pipx install "${SMITH_SOURCE:?}"
      - run: npm install --global %package # client
      - name: Drain the queue
        run: |
          git smith queue join origin
          git smith queue run
        env: # client
          %key: ${{ secrets.%key }} # client
