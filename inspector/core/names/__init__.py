"""Demangling, and the structure and spelling of C++ names."""
