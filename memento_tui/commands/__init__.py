"""Slash commands and the controller, shared by the app and line mode."""
