"""Text and file helpers that depend on no other package."""
