"""The exact engine: moment recursions, and skipping their steps."""
