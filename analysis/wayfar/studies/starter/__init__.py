"""A first scenario, from a team's own files."""
