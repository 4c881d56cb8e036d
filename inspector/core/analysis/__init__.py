"""Turns records into the tables that users see."""
