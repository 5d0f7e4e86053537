"""Kawatani's commonality clustering: from texts to their clusters and names. It knows nothing of time."""
