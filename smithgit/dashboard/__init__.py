"""One read-only web page over all of the user's projects: `git smith activity`."""
