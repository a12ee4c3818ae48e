"""Starting, writing, importing, finding and deleting recordings."""
