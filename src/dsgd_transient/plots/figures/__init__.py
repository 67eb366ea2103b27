"""One file a figure: its public functions, and `layout(view)`, the panels of its file."""
