"""What each panel shows of the index, and never more than a few screens of it."""
