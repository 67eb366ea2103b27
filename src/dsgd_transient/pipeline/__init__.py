"""From a config to its cases, and from each case to its stored curves. The workflow and `sweep` both call this."""
