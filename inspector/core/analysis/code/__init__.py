"""One function's machine code beside its source."""
