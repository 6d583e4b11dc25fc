"""How rows come into a tile, and results leave it."""
