"""`memento eval`: scores the agent and its ablations on a set of questions."""
