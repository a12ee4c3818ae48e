"""Making a tape from a journal, forking it, and suggesting what to assert."""
