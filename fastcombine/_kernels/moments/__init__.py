"""Sums over the rows that have a truth."""
