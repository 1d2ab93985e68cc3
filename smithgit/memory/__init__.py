"""What the project remembers: the logs of its agents, and the lessons drawn from them."""
