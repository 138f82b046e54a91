"""The command line: one file for each command. Each imports heavy packages only once it runs."""
