"""What a source file defines and imports, by its language's grammar."""
