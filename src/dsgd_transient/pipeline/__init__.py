"""From a config to a plan, its jobs and their stored results."""
