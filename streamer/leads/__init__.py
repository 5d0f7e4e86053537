"""Leads: known claims in other words, and echoes of earlier posts. They never count as copies."""
