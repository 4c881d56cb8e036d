"""The kinspect command: parses arguments, calls the core, prints."""
