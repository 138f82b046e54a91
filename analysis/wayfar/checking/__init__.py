"""`wayfar check`: cases, baselines, what a failure says, and the formats that CI reads."""
