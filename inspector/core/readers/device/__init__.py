"""Device code: cubins, PTX and AMD code objects."""
