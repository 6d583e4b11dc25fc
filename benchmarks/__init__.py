"""Workloads, their peers, and the scripts that measure them. See docs/performance.md."""
