"""Driving a browser and looking at its tabs."""
