"""Prints the generated stream of `streamer demo`, for `streamer send` to replay."""

import sys

from streamer.jobs.demo_stream import generated_posts
from streamer.readers.messages import encode_record

sys.stdout.buffer.writelines(encode_record(post) + b"\n" for post in generated_posts())
