"""A stretch of a room's time and its verdict: for the terminal, the report, the page and the digest."""
