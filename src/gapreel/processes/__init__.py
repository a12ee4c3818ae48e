"""Starting a child process so that it ends with the process that started it."""
