"""Blends that learn as time passes: the rules, the rows in play, and one advance through them."""
