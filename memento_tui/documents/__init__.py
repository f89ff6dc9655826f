"""Parses files and pages into passages and tables."""
