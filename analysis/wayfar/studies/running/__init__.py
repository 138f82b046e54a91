"""Many runs at once, on processes or a cluster."""
