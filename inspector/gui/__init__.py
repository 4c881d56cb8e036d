"""The window: thin widgets over the engine's answers."""
