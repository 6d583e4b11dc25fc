"""Small, mergeable statistics, each gathered by a kernel in one pass."""
