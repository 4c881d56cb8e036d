"""Writes a table as text, CSV, JSON or Markdown."""
