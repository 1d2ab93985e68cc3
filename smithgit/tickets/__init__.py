"""Tickets, their launch cards, and the assets that plug into them."""
