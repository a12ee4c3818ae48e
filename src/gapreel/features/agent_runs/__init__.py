"""Starting an agent on a prompt, under a recording."""
