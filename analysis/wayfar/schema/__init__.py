"""The one source of scenario keys, their defaults, limits and reference text."""
