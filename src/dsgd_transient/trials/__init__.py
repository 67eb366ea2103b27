"""What an engine takes, and what it returns."""
