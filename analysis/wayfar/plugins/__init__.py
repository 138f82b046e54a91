"""Users' own policies. A plug-in is code, so it loads only from a file that the caller names."""
