"""`wayfar inspect`: a world and its partition, before any run."""
