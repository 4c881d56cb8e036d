"""What a build would save by each possible cut, without a rebuild."""
