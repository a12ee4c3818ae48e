"""Any agent that imitates another's stream, and whose own ways Gapreel does not know."""

from gapreel.harnesses.base.harness import Harness

HARNESS = Harness("other", "Another agent", programs=("look-alike",))
