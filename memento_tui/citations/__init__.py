"""Links each sentence of an answer to the retrieved text that supports it."""
