"""From a config to a plan. Nothing here runs in a job."""
