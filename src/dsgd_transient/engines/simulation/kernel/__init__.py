"""From a traced rule and a problem's gradient to one compiled function. docs/kernel.md follows EDAS through."""
