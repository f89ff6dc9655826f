"""Renders runs, cases and statistics as text, for any front end."""
