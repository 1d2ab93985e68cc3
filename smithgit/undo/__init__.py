"""Records what an agent's calls change in a worktree, and takes it back."""
