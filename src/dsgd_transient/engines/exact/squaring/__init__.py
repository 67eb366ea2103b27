"""For additive noise, on any deterministic network: jumps over many steps, each made of two half as long."""
