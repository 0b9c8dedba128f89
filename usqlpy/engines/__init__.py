"""Engines run a plan and stage its outputs. What they have in common is here; what differs is in their own packages."""
