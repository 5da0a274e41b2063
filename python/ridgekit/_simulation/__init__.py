"""Monte Carlo comparison of the rules for choosing k."""
