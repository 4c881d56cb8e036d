"""Host binaries: their symbols, dependencies and embedded device code."""
