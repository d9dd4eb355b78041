"""What travels to the workers of a cluster, and what runs there."""
