"""A real Apache Kafka broker on loopback, from its Maven artifact. Run as a module, it serves 127.0.0.1:9092."""

import hashlib
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.redis_servers import ServerProcess, free_port, wait_until

USER, PASSWORD = "ana", "kafka-pass-Zq81"

_POM = Path(__file__).with_name("kafka.pom.xml")
_CACHE = Path(__file__).parents[2] / ".kafka"
_CLUSTER_ID = "c3RyZWFtZXIta2Fma2EtMQ"


def missing_tools():
    return [tool for tool in ("java", "mvn") if not shutil.which(tool)]


def jars():
    folder = _CACHE / f"jars-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:8]}"
    if not folder.exists():
        _CACHE.mkdir(exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=_CACHE))
        fetch = ["mvn", "-q", "-B", "-f", _POM, "dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        subprocess.run(fetch, check=True)
        partial.rename(folder)
    return folder


class KafkaBroker(ServerProcess):
    """Can be killed and started again. Given a certificate, it also listens for SASL over TLS and for mutual TLS."""

    def __init__(self, folder, port=None, certificate=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port, self.certificate = folder, port or free_port(), certificate
        self.address = f"127.0.0.1:{self.port}"
        self.sasl_address, self.tls_address = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.log = folder / "broker.log"
        self._properties = folder / "server.properties"
        self._properties.write_text("".join(f"{name}={value}\n" for name, value in self._settings().items()))
        if not (folder / "data" / "meta.properties").exists():
            scram = ["--add-scram", f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"] if certificate else []
            formatting = self._java(
                "kafka.tools.StorageTool", "format", "-t", _CLUSTER_ID, "-c", self._properties, *scram
            )
            assert formatting.wait() == 0, self.log.read_text()

    def start(self):
        self.process = self._java("kafka.Kafka", self._properties)
        wait_until(self._started, what="Kafka")
        return self

    def _started(self):
        assert self.process.poll() is None, f"Kafka stopped:\n{self.log.read_text()[-3000:]}"
        return "Kafka Server started" in self.log.read_text()

    def _java(self, *arguments):
        quiet = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
        quiet += ["-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info"]
        lean = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
        with self.log.open("w") as log:
            return subprocess.Popen(
                ["java", *lean, *quiet, "-cp", f"{jars()}/*", *arguments], stdout=log, stderr=subprocess.STDOUT
            )

    def _settings(self):
        controller = f"127.0.0.1:{free_port()}"
        listeners = f"PLAINTEXT://{self.address}"
        if self.certificate:
            listeners += f",SASL_SSL://{self.sasl_address},SSL://{self.tls_address}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT",
            "log.dirs": self.folder / "data",
            "log.index.size.max.bytes": 100_000,
            "num.partitions": 12,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
        } | (self._security() if self.certificate else {})

    def _security(self):
        module = "org.apache.kafka.common.security"
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.certificate.with_key,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate.public,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                f'{module}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{module}.scram.ScramLoginModule required;",
        }


def main():
    if missing := missing_tools():
        sys.exit(f"Kafka needs Java 17 and Maven, and {' and '.join(missing)} cannot be found")
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", 9092)) == 0:
            sys.exit("127.0.0.1:9092 is in use")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    broker = KafkaBroker(_CACHE / "broker", 9092)
    try:
        broker.start()
        print(f"Kafka is on {broker.address}, with its data in {broker.folder}. Ctrl-C stops it.", flush=True)
        sys.exit(f"Kafka stopped with status {broker.process.wait()}: see {broker.log}")
    except KeyboardInterrupt:
        broker.process.terminate()
        broker.process.wait()


if __name__ == "__main__":
    main()
