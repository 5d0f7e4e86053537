"""Texts as words, whatever their script or disguise."""
