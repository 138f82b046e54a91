"""Marks the shipped examples and presets as package data."""
