"""What follows from a trial's matrices without a run: where the ratio of the errors ends, and K_T in closed form."""
