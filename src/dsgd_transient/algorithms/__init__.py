"""The update rules, and the tracer that reads them."""
