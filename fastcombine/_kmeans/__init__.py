"""k-means on rows: the public call, its starting centres, and its iterations."""
