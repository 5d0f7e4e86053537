"""What the store's Lua scripts share."""

EVEN_WHEN_FULL = "#!lua flags=allow-oom\n"
"""A full server refuses new posts at their first step alone, so it can always finish a batch, delete and expire."""

UNLESS_FULL = "#!lua\n"

RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"
"""Gives up a lock or a lease, unless another holder's token has taken its place."""

NOW_FUNCTION = """
local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
"""
"""In milliseconds, by the one clock that all processes share."""
