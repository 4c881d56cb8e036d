"""Runs readers in worker processes and gathers what they find."""
