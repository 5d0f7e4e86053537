"""Emerging topics. `finder` clusters some posts, `monitor` follows a store, and `queries` reads what it found."""
