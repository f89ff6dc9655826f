"""Q: its prior, its network, and the selection of cases."""
