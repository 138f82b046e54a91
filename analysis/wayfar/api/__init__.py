"""One function for each command: it runs a study, and writes what that gives."""
