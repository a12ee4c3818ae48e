"""From what any harness reports to a recording: by `run`, by hooks, or by an import."""
