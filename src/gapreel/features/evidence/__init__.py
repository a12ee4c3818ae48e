"""A recording's account for an agent, and its package for a person."""
