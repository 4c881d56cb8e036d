"""Child processes and a pool of them. Nothing here knows about binaries."""
