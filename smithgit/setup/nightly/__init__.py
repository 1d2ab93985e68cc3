"""The nightly job, and the schedulers that start it."""
