"""The fixed rules."""
