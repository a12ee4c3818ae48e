"""Packages in the user's own bucket, behind links that expire."""
