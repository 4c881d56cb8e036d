"""The kinds of bytes in a host binary."""

CODE, DATA, UNWINDING = "host code", "host data", "host unwinding tables"
LINKING, STRIPPABLE, DEBUG = "host linking tables", "host symbol table", "host debug information"
DEVICE = "sections of device code"
OTHER = "host code and other data"  # of a format whose sections are not told apart, and headers and padding
