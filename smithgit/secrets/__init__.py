"""What counts as a secret: by its name, and by its content."""
