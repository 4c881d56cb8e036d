"""Pieces that know nothing of the engine's process or of the window's state."""
