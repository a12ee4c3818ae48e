"""Reels, GIFs, demos and single pictures of a recording."""
