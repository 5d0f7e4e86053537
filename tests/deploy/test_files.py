"""The deployment files, checked with their own tools and against the real command line. No container is run."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from streamer.cli.app import app
from streamer.readers.messages import MessageReader
from streamer.stream.ops.metrics import Metrics

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
TOKEN = "a-token-for-the-tests-only"

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes" / "kustomization.yaml").read_text())
MANIFESTS = [
    manifest
    for name in KUSTOMIZATION["resources"]
    for manifest in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())
]
CONTAINERS = [one["spec"]["template"]["spec"]["containers"][0] for one in MANIFESTS if one["kind"] == "Deployment"]


def run_tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    variables = os.environ | {"STREAMER_TOKEN": TOKEN}
    done = subprocess.run([name, *arguments], cwd=ROOT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def understood(monkeypatch, arguments, variables):
    """The variables that the command takes a value from. Its settings are built, so a wrong value raises."""

    def parse(without=None):
        with monkeypatch.context() as patch:
            for name in variables.keys() - {without}:
                patch.setenv(name, variables[name])
            return app.parse_args(arguments, exit_on_error=False, print_error=False)[1].arguments

    def matters(name):
        try:
            return parse(without=name) != everything
        except Exception:
            return True

    everything = parse()
    return set(filter(matters, variables))


def test_compose_accepts_its_file():
    assert set(run_tool("docker-compose", "--profile", "demo", "config", "--services").split()) == set(SERVICES)


def test_compose_publishes_on_loopback_only_and_watches_what_runs_for_good():
    assert all(port.startswith("127.0.0.1:") for service in SERVICES.values() for port in service.get("ports", []))
    lasting = [service for service in SERVICES.values() if "profiles" not in service]
    assert all(service["restart"] == "unless-stopped" and service["healthcheck"] for service in lasting)


@pytest.mark.parametrize("name", [name for name, service in SERVICES.items() if "build" in service])
def test_the_command_line_takes_what_compose_gives_it(monkeypatch, name):
    service = SERVICES[name]
    arguments = shlex.split(service["command"][0].rpartition("| streamer ")[2])
    variables = {name: TOKEN if value.startswith("${") else value for name, value in service["environment"].items()}
    defaults = {"STREAMER_PORT"}  # spelt out because the health check names it
    assert understood(monkeypatch, arguments, variables) >= variables.keys() - defaults


def test_the_command_line_takes_what_kubernetes_gives_it(monkeypatch):
    shared = dict(literal.split("=") for literal in KUSTOMIZATION["configMapGenerator"][0]["literals"])
    shared |= {"STREAMER_REDIS": "redis://redis:6379", "STREAMER_TOKEN": TOKEN}
    used = set()
    for container in CONTAINERS:
        own = {variable["name"]: variable["value"] for variable in container["env"]}
        used |= (taken := understood(monkeypatch, container["args"], shared | own))
        assert taken >= own.keys() - {"STREAMER_PORT"}
        assert str(container["ports"][0]["containerPort"]) in own.values()
    assert used >= shared.keys()


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda manifest: manifest["kind"])
def test_manifests_fit_the_kubernetes_schemas(manifest):
    assert kubernetes_validate.validate(manifest, "1.33", strict=True)


def test_the_image_runs_as_no_root_and_names_what_exists():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    assert re.findall(r"^USER (\w+)", dockerfile, re.MULTILINE) == ["10001"]
    sources = [path for line in re.findall(r"^COPY (?!--)(.+) \S+$", dockerfile, re.MULTILINE) for path in line.split()]
    let_in = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert sources and all((ROOT / path).exists() and f"!{path}" in let_in for path in sources)
    assert find_spec(re.search(r'"-m", "([\w.]+)"', dockerfile)[1])


def test_the_demo_feed_prints_records():
    printed = subprocess.run([sys.executable, DEPLOY / "demo_feed.py"], capture_output=True, check=True).stdout
    records, rejected = MessageReader().read(printed)
    assert len(records) > 100 and not rejected


def test_alerts_fire_when_they_should_and_not_otherwise():
    assert "SUCCESS" in run_tool("promtool", "test", "rules", "tests/deploy/alerts_test.yml")


def test_alerts_use_only_metrics_that_a_worker_has():
    families = list(Metrics().registry.collect())
    known = {family.name + ("_total" if family.type == "counter" else "") for family in families}
    used = set(re.findall(r"streamer_\w+", (DEPLOY / "alerts.yml").read_text()))
    assert used and used <= known
