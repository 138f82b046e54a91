"""Runs and policies in other tools' formats."""
