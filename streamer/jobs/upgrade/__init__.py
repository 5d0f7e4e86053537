"""Brings a store of format 1 up to the present format."""
