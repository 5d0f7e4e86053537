"""Invented records in the shapes of the platforms."""

from datetime import datetime

from streamer.times import from_datetime

NOON = from_datetime(datetime.fromisoformat("2024-03-01T12:00:00Z"))
LONG_ID = "1763534567890123457"
DID = "did:plc:anaanaanaanaanaanaanaana"


def post(post_id, text="words", second=0, **fields):
    return {"id": str(post_id), "text": text, "created_at": NOON // 10**6 + second, **fields}


def tweet_v1(tweet_id=LONG_ID, text="the ferry is late", **fields):
    user = {"id": 7, "id_str": "7", "screen_name": "ana"}
    created_at = "Fri Mar 01 12:00:00 +0000 2024"
    return {"id": float(tweet_id), "id_str": tweet_id, "text": text, "created_at": created_at, "user": user, **fields}


def tweet_v2(tweet_id=LONG_ID, text="the ferry is late", **fields):
    return {"id": tweet_id, "text": text, "created_at": "2024-03-01T12:00:00.000Z", "author_id": "7", **fields}


def page(*tweets, included=()):
    return {"data": list(tweets), "includes": {"users": [{"id": "7", "username": "ana"}], "tweets": list(included)}}


def commit(rkey="k1", operation="create", collection="app.bsky.feed.post", **record):
    fields = {"operation": operation, "collection": collection, "rkey": rkey}
    return fields if operation == "delete" else {**fields, "record": {"createdAt": "2024-03-01T11:59:58Z", **record}}


def jetstream_v1(change, time_us=NOON):
    return {"did": DID, "time_us": time_us, "kind": "commit", "commit": change}


def jetstream_v2(change, seq=1, kind="commit"):
    name = f"network.bsky.jetstream.subscribeEvents#{kind}"
    payload = {"$type": name, "did": DID, "seq": seq, "time": "2024-03-01T12:00:00.000000Z", **change}
    return {"$type": "message", "payload": payload}


def status(status_id="11", content="<p>the ferry is late</p>", server="harbour.example", **fields):
    return {
        "id": status_id,
        "uri": f"https://{server}/users/ana/statuses/{status_id}",
        "created_at": "2024-03-01T12:00:00.000Z",
        "account": {"acct": "ana", "url": f"https://{server}/@ana"},
        "visibility": "public",
        "content": content,
        **fields,
    }


def comment(comment_id="c1", body="the ferry is late", **fields):
    created = NOON // 10**6
    return {"id": comment_id, "body": body, "author": "ana", "created_utc": created, "link_id": "t3_s1", **fields}


def message(message_id=1, **fields):
    times = {"date": "2024-03-01T15:00:00", "date_unixtime": str(NOON // 10**6)}
    return {"id": message_id, "type": "message", **times, "from": None, "from_id": "channel5", **fields}


def chat(*messages, chat_id=5):
    return {"name": "Harbour [news]", "type": "public_channel", "id": chat_id, "messages": list(messages)}
