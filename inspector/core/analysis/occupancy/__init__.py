"""How many blocks of a kernel fit on a multiprocessor, and what more registers would cost."""
