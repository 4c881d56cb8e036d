"""Template arguments as the dimensions of a family."""
