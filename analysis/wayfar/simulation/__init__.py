"""Hands a scenario to the simulator, which is C, and takes back its summary and record."""
