"""Weighted blends, and the losses that fit their weights."""
