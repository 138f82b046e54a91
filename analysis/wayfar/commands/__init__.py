"""The command line. A command parses its options, calls one function of the API, and prints.

Each imports the API only once it runs, so that --help is quick.
"""
