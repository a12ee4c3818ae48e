"""The parts of `gapreel run`."""
