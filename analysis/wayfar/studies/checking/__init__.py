"""Scenarios against their gates and baselines."""
