"""What Gapreel does for its callers, a package for each: its logic, handlers and presenters."""
