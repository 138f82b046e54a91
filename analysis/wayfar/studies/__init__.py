"""Many runs for one decision: compare, sweep and tune."""
