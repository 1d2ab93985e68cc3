"""The operator's screen. It shows records and calls operations, and holds no rule."""
