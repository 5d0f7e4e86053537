"""What every Kafka client here shares: credentials, topic names, and errors that name their cause."""

import ssl
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.conn import collect_hosts, create_conn

from streamer.errors import StreamerError, UsageError
from streamer.stream.settings import KafkaSettings

REQUEST_SECONDS = 30
_REPLICAS = 3


class KafkaUnavailableError(StreamerError):
    """The same call may succeed later."""


class KafkaRefusedError(StreamerError):
    """Asking again will not help until someone changes the broker's settings or ours."""


class TopicNames:
    def __init__(self, namespace: str) -> None:
        self.posts = f"{namespace}.posts"
        self.copies = f"{namespace}.copies"
        self.cascades = f"{namespace}.cascades"
        self.topics = f"{namespace}.topics"
        self.groups = f"{namespace}.groups"
        self.alerts = f"{namespace}.alerts"
        self.rejected = f"{namespace}.rejected"
        self.outputs = [self.copies, self.cascades, self.topics, self.groups, self.alerts, self.rejected]
        self.entered = f"{namespace}.entered"
        """Posts and deletions that came by another way than Kafka. Workers read it as an input."""
        self.kept = f"{namespace}.kept"
        """The watchlist, and whatever else users enter that is no post."""
        self.own = [*self.outputs, self.entered, self.kept]


def tls_context(settings: KafkaSettings) -> ssl.SSLContext | None:
    if not settings.encrypted:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca)
        if settings.kafka_cert:
            context.load_cert_chain(settings.kafka_cert, settings.kafka_key, password="")
    except OSError as error:
        raise UsageError(f"--kafka-ca, --kafka-cert and --kafka-key take unencrypted PEM files: {error}") from None
    return context


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    transport = "SSL" if settings.encrypted else "PLAINTEXT"
    return {
        "bootstrap_servers": settings.servers,
        "client_id": "streamer",
        "request_timeout_ms": REQUEST_SECONDS * 1000,
        "security_protocol": f"SASL_{transport}" if settings.kafka_user else transport,
        "ssl_context": tls_context(settings),
        "sasl_mechanism": settings.kafka_mechanism,
        "sasl_plain_username": settings.kafka_user,
        "sasl_plain_password": settings.kafka_password,
    }


@contextmanager
def explained(settings: KafkaSettings, request: str) -> Iterator[None]:
    try:
        yield
    except (errors.KafkaError, OSError) as error:
        cause = str(error) or type(error).__name__
        if isinstance(error, errors.BrokerResponseError) and not error.retriable:
            raise KafkaRefusedError(f"Kafka at {settings.kafka} refused {request}: {cause}") from error
        raise KafkaUnavailableError(f"Kafka at {settings.kafka} is unavailable for {request}: {cause}") from error


@asynccontextmanager
async def open_admin(settings: KafkaSettings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**client_options(settings))
    try:
        try:
            await admin.start()
        except errors.KafkaConnectionError:
            await _connect_again(settings)
            raise
        yield admin
    finally:
        await admin.close()


async def _connect_again(settings: KafkaSettings) -> None:
    """To raise the reason, which a client that fails to start only logs."""
    options = client_options(settings)
    host, port, _ = collect_hosts(options.pop("bootstrap_servers"))[0]
    try:
        (await create_conn(host, port, **options)).close()
    except ssl.SSLCertVerificationError as error:
        raise KafkaRefusedError(f"Kafka at {settings.kafka} is not trusted; see --kafka-ca: {error}") from None
    except (ssl.SSLError, ConnectionResetError, errors.KafkaConnectionError) as error:
        hint = f"check that it listens there {'with' if settings.encrypted else 'without'} TLS"
        raise KafkaUnavailableError(
            f"Kafka at {settings.kafka} is unavailable, or hung up; {hint}: {error!r}"
        ) from None


async def declare_topics(
    settings: KafkaSettings, own: Iterable[str], required: Iterable[str] = (), config: Mapping[str, str] | None = None
) -> None:
    """Creates only what is missing, so an account that may not create topics can use those made for it."""
    with explained(settings, "the connection"):
        async with open_admin(settings) as admin:
            existing = set(await admin.list_topics())
            if absent := sorted(set(required) - existing):
                raise KafkaRefusedError(f"Kafka at {settings.kafka} has no topic {absent[0]} that this user may read")
            if missing := sorted(set(own) - existing):
                await _create(admin, settings, missing, config)


async def _create(
    admin: AIOKafkaAdminClient, settings: KafkaSettings, names: list[str], config: Mapping[str, str] | None
) -> None:
    replicas = min(_REPLICAS, len((await admin.describe_cluster())["brokers"]))
    response = await admin.create_topics(
        [NewTopic(name, settings.partitions, replicas, topic_configs=config) for name in names]
    )
    for name, code, *_ in response.topic_errors:
        if code not in (0, errors.TopicAlreadyExistsError.errno):
            with explained(settings, f"a new topic {name}"):
                raise errors.for_code(code)()
