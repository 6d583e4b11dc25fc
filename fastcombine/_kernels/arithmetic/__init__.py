"""The small routines that several subjects share."""
