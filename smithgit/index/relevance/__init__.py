"""Which files, and which of their lines, bear on a task."""
