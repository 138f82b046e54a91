"""From a scenario to C, and back: the only user of cffi."""
