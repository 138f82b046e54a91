"""What runs and studies leave behind, and the one judge of gates."""
