"""One module for each question that a user can ask, and the words of the answers."""
