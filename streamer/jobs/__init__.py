"""Whole jobs: readers, tracer and clusterer joined."""
