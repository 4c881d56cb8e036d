"""Reading and analysis. No Qt and no printing."""
