"""What every harness is built from, and what it reports."""
