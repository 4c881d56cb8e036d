"""Each module draws the things that are worth acting on from one kind of evidence."""
