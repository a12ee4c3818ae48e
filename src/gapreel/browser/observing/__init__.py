"""Looking at held tabs: masking, filming, snapshots and screenshots."""

from gapreel.browser.observing.observers import TabObservers

__all__ = ["TabObservers"]
