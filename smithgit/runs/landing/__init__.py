"""From the inbox to the trunk: the operator's decisions, and what follows from them."""
