"""The owner's hand on questions, grants and Stop."""
