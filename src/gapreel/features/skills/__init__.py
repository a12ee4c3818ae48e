"""Skills made from recordings."""
