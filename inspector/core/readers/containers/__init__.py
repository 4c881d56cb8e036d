"""Formats that hold other files."""
