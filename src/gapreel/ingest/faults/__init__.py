"""`run --fault`: making chosen calls of a running agent fail."""
