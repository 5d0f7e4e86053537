"""Emerging topics, by commonality clustering."""
