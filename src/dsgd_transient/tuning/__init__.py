"""Each method at its own best step: one layer over the engines, which only ever see a fixed step."""
