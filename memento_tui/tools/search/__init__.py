"""Web and scholarly search, with a rate limit for each service."""
