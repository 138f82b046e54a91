"""Runs on this machine's own clock, threads and storage, against which the simulator is checked."""
