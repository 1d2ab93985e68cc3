"""Sets a clone up, takes that back, and finds what is wrong with it."""
