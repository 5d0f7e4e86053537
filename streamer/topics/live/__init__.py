"""Topics on a stream: when one emerges, which posts join it, and how it is stored."""
