# From the repository's root: docker build -f deploy/Dockerfile -t streamer:0.1.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY streamer streamer
RUN python -m venv /opt/streamer && /opt/streamer/bin/pip install --no-cache-dir .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home --no-log-init streamer
COPY --from=build /opt/streamer /opt/streamer
COPY deploy/demo_feed.py /opt/streamer/
ENV PATH=/opt/streamer/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/streamer
RUN ["python", "-m", "streamer.copies.warm_up"]
ENTRYPOINT ["streamer"]
CMD ["--help"]
