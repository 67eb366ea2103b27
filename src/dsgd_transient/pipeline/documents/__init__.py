"""The tasks that make files for people. Each has a module, so that an edit to one reruns no other."""
