"""`serve --https`, on loopback."""

import ssl
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from hypothesis import given
from hypothesis import strategies as st

from app.errors import CannotStart
from app.https import authority as certificates
from app.https.addresses import HttpsAddress
from app.https.authority import Authority
from tests.support.server import Api, Server, free_port, ok, problem, wait_until


def handshake(authority, name):
    """A strict client that trusts only this authority meets its server, in memory."""
    trusting, serving = (
        ssl.create_default_context(cafile=authority.public_file),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    trusting.verify_flags |= ssl.VERIFY_X509_STRICT
    serving.load_cert_chain(authority.server_file)
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client, server = trusting.wrap_bio(down, up, server_hostname=name), serving.wrap_bio(up, down, server_side=True)
    for side in (client, server):
        with pytest.raises(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "https")


def test_a_client_trusts_each_of_the_servers_names_and_no_other(authority):
    names = ["192.168.1.20", "fd00::7", "door.local", "localhost", "door.example.org", "203.0.113.9"]
    authority.provide(names)
    for name in names:
        handshake(authority, name)
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(authority, "192.168.1.21")
    assert {stat.S_IMODE(file.stat().st_mode) for file in authority.folder.iterdir()} == {0o600}


@pytest.mark.parametrize("name", ["bank.example", "notlocal", "203.0.113.9"])
def test_the_authority_cannot_vouch_for_a_public_name(authority, monkeypatch, name):
    authority.provide(["door.local"])
    with pytest.raises(CannotStart, match="only for local names"):
        authority.provide([name])
    monkeypatch.setattr(certificates, "_is_within", lambda *_: True)  # As whoever had its key could.
    authority.provide([name])
    with pytest.raises(ssl.SSLCertVerificationError, match="permitted subtree"):
        handshake(authority, name)


def test_the_certificate_is_kept_until_it_is_old_or_lacks_a_name_and_the_authority_for_good(authority):
    authority.provide(["10.0.0.5"], datetime.now(UTC) - timedelta(days=400))
    trusted = authority.fingerprint()
    with pytest.raises(ssl.SSLCertVerificationError, match="expired"):
        handshake(authority, "10.0.0.5")
    authority.provide(["10.0.0.5"])
    renewed = authority.server_file.read_bytes()
    authority.provide(["10.0.0.5"], datetime.now(UTC) + timedelta(days=300))
    assert authority.server_file.read_bytes() == renewed
    authority.provide(["10.0.0.6"])
    handshake(authority, "10.0.0.6")
    served = x509.load_pem_x509_certificate(authority.server_file.read_bytes())
    assert authority.fingerprint() == trusted and (served.not_valid_after_utc - served.not_valid_before_utc).days < 825


def test_workers_that_start_together_make_one_authority(authority):
    with ThreadPoolExecutor(8) as pool:
        made = set(pool.map(lambda _: authority.provide(["door.local"]) or authority.fingerprint(), range(8)))
    assert len(made) == 1
    handshake(authority, "door.local")


def test_a_damaged_certificate_is_replaced_and_a_damaged_authority_is_not(authority):
    authority.provide(["door.local"])
    authority.server_file.write_bytes(authority.server_file.read_bytes()[:-80])
    authority.provide(["door.local"])
    handshake(authority, "door.local")
    (authority.folder / "authority.pem").write_text("")
    with pytest.raises(CannotStart, match="is damaged"):
        authority.provide(["door.local"])


@pytest.mark.parametrize(
    ("listen", "names", "urls"),
    [
        ("127.0.0.1:8443", "", ["https://127.0.0.1:8443"]),
        ("[::1]:443", "", ["https://[::1]:443"]),
        ("8443", "Door.Local., 192.168.1.20", ["https://door.local:8443", "https://192.168.1.20:8443"]),
    ],
)
def test_the_addresses_are_the_given_names_or_else_the_host(listen, names, urls):
    assert HttpsAddress.parse(listen, names).urls() == urls


def test_on_every_address_the_names_are_the_machines_own():
    assert {"127.0.0.1", "localhost"} <= set(HttpsAddress.parse("8443").names())


@given(st.text("0123456789.:[]a-/ é", max_size=12), st.text("019.:a-,/ é*", max_size=8))
def test_any_text_is_an_address_or_is_refused_in_words(listen, names):
    try:
        address = HttpsAddress.parse(listen, names)
    except CannotStart:
        return
    assert all(httpx.URL(url).host for url in address.urls())


@pytest.mark.slow
def test_every_worker_serves_https_beside_plain_http_under_the_same_authority_after_a_restart(tmp_path):
    port = free_port()
    with Server(tmp_path, "--https", f"127.0.0.1:{port}", "--workers", "2") as server:
        address, gallery = f"https://127.0.0.1:{port}", server.api.gallery("face")
        trusting = ssl.create_default_context(
            cadata=httpx.get(f"{server.url}/kiosk/authority.crt", trust_env=False).text
        )

        def listening():
            return [one for one in server.family() if any(c.laddr.port == port for c in one.net_connections())]

        wait_until(lambda: len(listening()) == 2, what="both workers")
        for _ in range(8):
            with Api(address, verify=trusting) as secure:
                assert ok(secure.get("/v1/https")) == {"addresses": [address]}
        made = ok(server.api.post(f"{gallery.path}/kiosks", json={"name": "door", "liveness": "off"}), 201)
        assert (
            made["link"].startswith(f"{address}/kiosk#") and made["authority"]["fingerprint"] in server.log.read_text()
        )
        with Api(address, key=None, verify=trusting) as stranger:
            assert "PRIVATE" not in stranger.get(made["authority"]["link"]).text
            problem(stranger.get("/v1/galleries"), 401, "unauthorized")
        server.stop()
        server.start()
        with Api(address, verify=trusting) as secure:
            wait_until(listening, what="a worker")
            ok(secure.get("/readyz"))
    assert '"level":"error"' not in server.log.read_text().lower()


def test_the_two_ports_must_differ(tmp_path):
    server = Server(tmp_path)
    run = server.command("serve", "--port", str(server.port), "--https", f"127.0.0.1:{server.port}")
    assert run.returncode == 2 and "adds a second port" in run.stderr
