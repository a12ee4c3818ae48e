"""The review, through every door."""
