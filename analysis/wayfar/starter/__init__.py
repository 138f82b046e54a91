"""`wayfar init`: a first scenario from the files that a team has."""
