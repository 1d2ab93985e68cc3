"""Draws lessons from finished work, and brings them back into prompts."""
