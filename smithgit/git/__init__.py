"""Git access: the program for refs and working files, libgit2 for objects."""
