"""The ways in for agent clients and git: one process for each event."""

OFF_SWITCH = 'A person can switch smithgit off: touch "$(git rev-parse --git-common-dir)/smith/off"'
