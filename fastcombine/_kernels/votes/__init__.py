"""Votes, and the table that looks up tuples of them."""
