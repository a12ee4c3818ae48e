"""Problems that agents and scripts report to the owner."""
