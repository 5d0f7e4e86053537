"""Questions about all the posts at once: who began what, who copied whom, and where a word occurs."""
