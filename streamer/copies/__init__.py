"""Who copied which words from whom."""
