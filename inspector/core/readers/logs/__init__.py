"""Build logs: lines are cleaned once, then offered to one small parser a dialect."""
