"""Missing symbols: which they are, why, and what would define them."""
