"""Bytes to records: one module a format, listed in `formats`."""
