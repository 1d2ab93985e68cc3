"""The gate, which is the rule on paths, and the guard, which is the rule on danger."""
