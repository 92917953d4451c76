"""The compose files, as Docker Compose reads them. No engine is needed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SECRETS = {"NEARSPAN_API_KEY": "the-key-of-this-test", "POSTGRES_PASSWORD": "one", "STORE_SECRET": "another"}
pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")


def configure(file, variables):
    line = ["docker-compose", "--env-file", os.devnull, "--file", file, "config", "--format", "json"]
    return subprocess.run(line, cwd=CHECKOUT, env={"PATH": os.environ["PATH"], **variables}, capture_output=True)


def services(file, variables):
    configured = configure(file, variables)
    assert configured.returncode == 0, configured.stderr
    return json.loads(configured.stdout)["services"]


def test_the_single_server_needs_no_setting_and_writes_only_to_its_volumes():
    [server] = services("docker-compose.yml", {}).values()
    assert server["read_only"] and server["tmpfs"] and server["restart"] == "unless-stopped"
    assert [(volume["type"], volume["target"]) for volume in server["volumes"]] == [
        ("volume", "/data"),
        ("volume", "/opt/nearspan/networks"),
    ]
    assert [port["host_ip"] for port in server["ports"]] == ["127.0.0.1"]


def test_the_cameras_get_a_key_of_their_own_and_not_the_data():
    watch = services("docker-compose.yml", SECRETS | {"COMPOSE_PROFILES": "cameras", "NEARSPAN_WATCH_KEY": "own"})[
        "watch"
    ]
    assert watch["environment"]["NEARSPAN_API_KEY"] == "own" and watch["command"][-1].endswith(".toml")
    assert [(volume["target"], volume["read_only"]) for volume in watch["volumes"]] == [
        ("/opt/nearspan/networks", True),
        (watch["command"][-1], True),
    ]


@pytest.mark.parametrize("secret", SECRETS)
def test_the_cluster_has_no_default_password(secret):
    refused = configure("docker-compose.cluster.yml", SECRETS | {secret: ""})
    assert refused.returncode and secret.encode() in refused.stderr


def test_only_the_clusters_proxy_can_be_reached():
    cluster = services("docker-compose.cluster.yml", SECRETS)
    assert [name for name, service in cluster.items() if "ports" in service] == ["proxy"]
    assert all(Path(volume["source"]).exists() for volume in cluster["proxy"]["volumes"] if volume["type"] == "bind")
    assert cluster["replica"]["environment"] == cluster["worker"]["environment"]


def test_whoever_fetches_gets_the_hubs_settings_and_can_write_the_networks():
    hub = {"HF_ENDPOINT": "https://mirror.example", "HF_HUB_OFFLINE": "1", "ALL_PROXY": "socks5://proxy.example"}
    cluster = services("docker-compose.cluster.yml", SECRETS | hub)
    for service in services("docker-compose.yml", hub)["nearspan"], cluster["fetch"]:
        assert hub.items() <= service["environment"].items()
        assert [volume.get("read_only") for volume in service["volumes"] if volume["source"] == "networks"] == [None]
    assert (list(cluster["fetch"]["networks"]), list(cluster["replica"]["networks"])) == (["outside"], ["inside"])
    assert "PGPASSWORD" not in cluster["fetch"]["environment"] and "fetch" in cluster["worker"]["depends_on"]
