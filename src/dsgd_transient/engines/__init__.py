"""Three ways from a trial to its curves."""
