"""What the store's Lua scripts share."""

EVEN_WHEN_FULL = "#!lua flags=allow-oom\n"
"""Only new posts are refused by a full server, so that it can always finish a commit, delete and expire."""

UNLESS_FULL = "#!lua\n"

NOW_FUNCTION = """
local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
"""
"""In milliseconds, by the one clock that all processes share."""
