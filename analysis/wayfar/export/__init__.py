"""Writes a run or a policy for other programs: one file for each format."""
