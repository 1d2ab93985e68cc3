"""What the worktree's files hold, and which of them a task needs."""
