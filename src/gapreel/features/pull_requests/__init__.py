"""The review and the reel, on a pull request."""
