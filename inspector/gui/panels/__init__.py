"""The parts of the window, each of which shows one kind of answer."""
