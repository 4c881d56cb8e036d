"""The process behind the window. It holds all the data and answers with no more than fits on a screen."""
