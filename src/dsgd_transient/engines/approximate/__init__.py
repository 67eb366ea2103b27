"""The errors of a problem's quadratic model at x*, and how far they can be trusted. See docs/approximate.md."""
