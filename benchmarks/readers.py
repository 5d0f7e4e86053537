"""Each reader's rate and its time for a small file, and the memory taken by a large file that is out of order.

python -m benchmarks.readers [--posts 50000] [--only csv,reddit] [--texts POSTS.jsonl[.gz]]
python -m benchmarks.readers --large 5000000
"""

import argparse
import csv
import json
import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.streams import read_posts
from streamer.readers.files import read_files
from streamer.readers.messages import MessageReader

_SMALL = 100


class Generated(NamedTuple):
    id: str
    author: str
    at: datetime
    text: str


def generate(count: int, *, shuffled: bool = False) -> Iterator[Generated]:
    """Texts of about 140 characters, a second apart or at random times."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlué", k=chance.randint(2, 9))) for _ in range(5_000)]
    phrases = [" ".join(chance.choices(words, k=7)) for _ in range(5_000)]
    for number in range(count):
        at = datetime.fromtimestamp(1_710_374_400 + (chance.randrange(count) if shuffled else number), UTC)
        yield Generated(
            str(1_763_534_567_890_123_457 + number), f"user{number % 9_973}", at, " ".join(chance.choices(phrases, k=3))
        )


def unused(size: int) -> dict[str, Any]:
    """Fields that no reader needs, to bring a record to about the size that the platform sends."""
    return {f"unused_field_{number}": ["some value", None, 12345, False][number % 4] for number in range(size // 27)}


def native(post: Generated) -> dict[str, Any]:
    return {"id": post.id, "author": post.author, "created_at": post.at.isoformat(), "text": post.text}


def twitter_v1(post: Generated) -> dict[str, Any]:
    user = {"id_str": post.author[4:], "screen_name": post.author, **unused(1_400)}
    return {
        "id_str": post.id,
        "created_at": f"{post.at:%a %b %d %X +0000 %Y}",
        "text": post.text,
        "user": user,
        **unused(1_400),
    }


def twitter_v2(post: Generated) -> dict[str, Any]:
    return {
        **native(post),
        "author_id": post.author[4:],
        "author": {"username": post.author, **unused(900)},
        **unused(900),
    }


def bluesky(post: Generated) -> dict[str, Any]:
    record = {"text": post.text, "createdAt": post.at.isoformat(), **unused(200)}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": post.id, "record": record}
    return {
        "did": f"did:plc:{post.author}",
        "time_us": int(post.at.timestamp() * 1e6),
        "kind": "commit",
        "commit": commit,
    }


def mastodon(post: Generated) -> dict[str, Any]:
    account = {"acct": post.author, "url": f"https://a.example/@{post.author}", **unused(1_400)}
    fields = {"uri": f"https://a.example/{post.id}", "content": f"<p>{post.text}</p>", "account": account}
    return {"id": post.id, "created_at": post.at.isoformat(), **fields, **unused(700)}


def reddit(post: Generated) -> dict[str, Any]:
    return {
        "id": post.id,
        "author": post.author,
        "created_utc": int(post.at.timestamp()),
        "body": post.text,
        **unused(1_200),
    }


def telegram(post: Generated) -> dict[str, Any]:
    texts = {"text": post.text, "text_entities": [{"type": "plain", "text": post.text}]}
    return {
        "id": int(post.id),
        "type": "message",
        "date_unixtime": f"{post.at.timestamp():.0f}",
        "from_id": post.author,
        **texts,
    }


def spreadsheet(post: Generated) -> dict[str, Any]:
    return {"ID": post.id, "User": post.author, "Date": f"{post.at:%d/%m/%Y %H:%M:%S}", "Message": post.text}


def twarc_csv(post: Generated) -> dict[str, Any]:
    fields = {"author.username": post.author, "referenced_tweets.retweeted.id": ""}
    return {**native(post), **fields, **dict.fromkeys(unused(70 * 27), "")}


def fourcat(post: Generated) -> dict[str, Any]:
    return {
        "id": post.id,
        "thread_id": post.id,
        "author": post.author,
        "body": post.text,
        "unix_timestamp": int(post.at.timestamp()),
    }


def cnt(post: Generated) -> dict[str, Any]:
    names = {
        "message_id": post.id,
        "user_id": post.author[4:],
        "username": post.author,
        "repost_id": "",
        "reply_id": "",
    }
    return {**names, "message": post.text, "timestamp": post.at.timestamp(), "urls": ""}


def crowdtangle(post: Generated) -> dict[str, Any]:
    fields = {"Post Created": f"{post.at:%Y-%m-%d %X} EST", "URL": f"https://www.facebook.com/1/posts/{post.id}"}
    return {"User Name": post.author, **fields, "Message": post.text, **unused(35 * 27)}


def meta(post: Generated) -> dict[str, Any]:
    return {
        "id": post.id,
        "text": post.text,
        "creation_time": post.at.isoformat(),
        "post_owner.id": post.author[4:],
        **unused(25 * 27),
    }


def x_archive(post: Generated) -> dict[str, Any]:
    return {
        "tweet": {
            "id_str": post.id,
            "created_at": f"{post.at:%a %b %d %X +0000 %Y}",
            "full_text": post.text,
            **unused(500),
        }
    }


def fourcat_ndjson(post: Generated) -> dict[str, Any]:
    legacy = {"full_text": post.text, "created_at": f"{post.at:%a %b %d %X +0000 %Y}", **unused(700)}
    core = {"user_results": {"result": {"core": {"screen_name": post.author}, **unused(1_400)}}}
    return {"rest_id": post.id, "legacy": legacy, "core": core, "__import_meta": {"source_platform": "twitter.com"}}


def bluesky_api(post: Generated) -> dict[str, Any]:
    did, record = f"did:plc:{post.author}", bluesky(post)["commit"]["record"]
    author = {"did": did, "handle": f"{post.author}.example", **unused(300)}
    uri = f"at://{did}/app.bsky.feed.post/{post.id}"
    return {"uri": uri, "author": author, "record": record, "indexedAt": post.at.isoformat()}


def telethon(post: Generated) -> dict[str, Any]:
    peer = {"_": "PeerChannel", "channel_id": int(post.author[4:]) + 1}
    return {
        "_": "Message",
        "id": int(post.id),
        "peer_id": peer,
        "date": post.at.isoformat(),
        "message": post.text,
        **unused(700),
    }


def tiktok(post: Generated) -> dict[str, Any]:
    fields = {"create_time": int(post.at.timestamp()), "username": post.author, "video_description": post.text}
    return {"id": int(post.id), **fields, **unused(200)}


def youtube(post: Generated) -> dict[str, Any]:
    fields = {"videoTitle": post.text[:40], "videoDescription": post.text[40:], "publishedAt": post.at.isoformat()}
    return {"videoId": post.id, "channelId": post.author, **fields, **unused(20 * 27)}


def academictwitter(post: Generated) -> dict[str, Any]:
    fields = {"tweet_id": post.id, "user_username": post.author, "text": post.text, "created_at": post.at.isoformat()}
    return {**fields, "sourcetweet_type": "NA", "sourcetweet_id": "NA", **unused(25 * 27)}


def twitwi(post: Generated) -> dict[str, Any]:
    fields = {"user_did": post.author, "timestamp_utc": int(post.at.timestamp()), "original_text": post.text}
    return {"uri": bluesky_api(post)["uri"], "text": post.text, **fields, **unused(50 * 27)}


Rows = Iterable[dict[str, Any]]


def write_lines(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write_array(rows: Rows, path: Path) -> None:
    path.write_text(json.dumps(list(rows), indent=1))


def write_chat(rows: Rows, path: Path) -> None:
    path.write_text(json.dumps({"type": "public_channel", "id": 1, "messages": list(rows)}, indent=1))


def write_script(rows: Rows, path: Path) -> None:
    path.write_text(f"window.YTD.tweets.part0 = {json.dumps(list(rows), indent=2)}")


def write_csv(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            writer.writerows([row.values()] if number else [row, row.values()])


def write_parquet(rows: Rows, path: Path) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows)), path)


def write_workbook(rows: Rows, path: Path) -> None:
    import pandas

    with path.open("wb") as file:
        pandas.DataFrame(rows).to_excel(file, index=False, engine="openpyxl")


FORMATS: dict[str, tuple[Callable[[Generated], dict[str, Any]], Callable[[Rows, Path], None]]] = {
    "streamer": (native, write_lines),
    "twitter-v1": (twitter_v1, write_lines),
    "twitter-v2": (twitter_v2, write_lines),
    "bluesky": (bluesky, write_lines),
    "mastodon": (mastodon, write_lines),
    "reddit": (reddit, write_lines),
    "telegram": (telegram, write_chat),
    "telethon": (telethon, write_lines),
    "x-archive": (x_archive, write_script),
    "zeeschuimer": (fourcat_ndjson, write_lines),
    "bluesky-api": (bluesky_api, write_lines),
    "tiktok": (tiktok, write_lines),
    "json-array": (native, write_array),
    "json-table": (spreadsheet, write_lines),
    "csv": (native, write_csv),
    "csv-day-first": (spreadsheet, write_csv),
    "twarc-csv": (twarc_csv, write_csv),
    "4cat": (fourcat, write_csv),
    "cnt": (cnt, write_csv),
    "crowdtangle": (crowdtangle, write_csv),
    "meta": (meta, write_csv),
    "youtube": (youtube, write_csv),
    "academictwitter": (academictwitter, write_csv),
    "twitwi": (twitwi, write_csv),
    "parquet": (native, write_parquet),
    "xlsx": (native, write_workbook),
}


def seconds_to_read(path: Path, expected_posts: int) -> float:
    """Processor time to read, sort and batch."""
    start = time.process_time()
    with read_files([path]) as reading:
        posts = sum(map(len, reading.batches(5_000)))
    assert posts == expected_posts, f"{posts} posts were read, and {expected_posts} written"
    return time.process_time() - start


def measure_rates(names: list[str], posts: list[Generated], path: Path) -> None:
    print(f"{'format':15}{'bytes a post':>14}{'posts a second':>16}{'ms for 100':>12}")
    count = len(posts)
    for name in names:
        shape, write = FORMATS[name]
        write(map(shape, posts), path)
        seconds = min(seconds_to_read(path, count) for _ in range(3))
        size = path.stat().st_size // count
        write(map(shape, posts[:_SMALL]), path)
        small = seconds_to_read(path, min(count, _SMALL))
        print(f"{name:15}{size:14,}{count / seconds:16,.0f}{small * 1e3:12.1f}")
    messages, reader = [json.dumps(native(post)).encode() for post in posts], MessageReader()
    start = time.process_time()
    size = sum(len(message) for message in messages if reader.read(message)[0])
    print(f"{'one a message':15}{size // count:14,}{count / (time.process_time() - start):16,.0f}")


def measure_memory(name: str, count: int, path: Path) -> None:
    shape, write = FORMATS[name]
    write(map(shape, generate(count, shuffled=True)), path)
    seconds = seconds_to_read(path, count)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    size = path.stat().st_size
    print(f"{name}: {count:,} posts out of order, {size / 1e6:,.0f} MB: {seconds:.0f} s, peak {peak / 1e6:,.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=50_000)
    parser.add_argument("--only", default=",".join(FORMATS))
    parser.add_argument("--texts", help="take the posts' texts from this file")
    parser.add_argument("--large", type=int, help="measure memory instead, on this many posts in the first format")
    arguments = parser.parse_args()
    names = arguments.only.split(",")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.large:
            measure_memory(names[0], arguments.large, Path(folder, "posts"))
        else:
            posts = list(generate(arguments.posts))
            if arguments.texts:
                given = read_posts(arguments.texts)
                posts = [post._replace(text=real["text"]) for post, real in zip(posts, given, strict=False)]
            measure_rates(names, posts, Path(folder, "posts"))


if __name__ == "__main__":
    main()
