"""Who copied which words from whom, and which topics are emerging."""
