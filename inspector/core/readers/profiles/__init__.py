"""Readers of what profilers write: which kernels ran, how often and how long."""
