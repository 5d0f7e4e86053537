"""The Coordination Network Toolkit's CSV. Its times are seconds from any origin."""

from streamer.readers.tables.layout import Layout

HEADER = ["message_id", "user_id", "username", "repost_id", "reply_id", "message", "timestamp", "urls"]
"""The toolkit goes by position, so a file may call its columns anything."""

LAYOUT = Layout(
    name="cnt",
    marks=("messageid userid repostid message timestamp",),
    columns={
        "id": "messageid",
        "text": "message",
        "time": "timestamp",
        "author": "username+userid",
        "repost": "repostid",
        "reply": "replyid",
        "links": "urls",
    },
)
