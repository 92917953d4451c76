from urllib.parse import parse_qsl

import pytest

from nearspan import Client
from tests.support.server import KEY, Api, ok, problem


def settings_in(link):
    return dict(parse_qsl(link.partition("#")[2]))


def test_the_link_holds_a_key_that_only_recognises_in_that_gallery(server, api):
    gallery, name = api.gallery("face"), "Tür #2 & liveness=x"
    with Client(server.url, KEY) as client:
        made = client.create_kiosk(gallery.name, name, direction="ask", liveness="off")
    given = settings_in(made.link)
    secret = given.pop("key")
    assert made.link.startswith(f"{server.url}/kiosk#") and made.authority is None and secret not in repr(made)
    assert given == {"gallery": gallery.name, "source": name, "kind": "face", "direction": "ask", "liveness": "off"}
    [key] = [one for one in api.everything("/v1/keys") if one["id"] == made.key_id]
    assert (key["name"], key["role"], key["galleries"]) == (name, "recognize", [gallery.name])
    ok(Api(server.url, secret).get("/v1/networks"))
    assert secret not in server.log.read_text() + api.get("/v1/audit").text


def test_the_command_prints_the_link_under_a_proxys_prefix(server, api):
    asked = ("kiosk", api.gallery("face").name, "door", "--liveness", "off", "--address", "https://a.test/faces/")
    run = server.command(*asked)
    assert run.returncode == 0 and run.stdout.startswith("https://a.test/faces/kiosk#key="), run.stderr


def test_the_longest_name_and_address_fit_a_qr_code(api):
    asked = {"name": "😀" * 200, "address": "https://a.test/".ljust(300, "a"), "liveness": "off"}
    made = ok(api.post(f"{api.gallery('face', name='g' * 63).path}/kiosks", json=asked), 201)
    assert made["qr"].startswith("data:image/svg+xml")


@pytest.mark.parametrize(
    ("kind", "asked", "status", "code", "words"),
    [
        ("face", {}, 409, "no_networks", "liveness network"),
        ("knuckle", {"liveness": "off"}, 422, "invalid_request", "face or hand"),
        ("face", {"liveness": "off", "name": " "}, 422, "invalid_request", "printable"),
        ("face", {"liveness": "off", "address": "javascript:alert(1)"}, 422, "invalid_request", "address"),
        ("face", {"liveness": "off", "address": "https://a.test/#/keys"}, 422, "invalid_request", "address alone"),
    ],
)
def test_a_kiosk_that_could_not_work_gets_no_key(api, kind, asked, status, code, words):
    gallery = api.gallery(kind)
    assert words in problem(api.post(f"{gallery.path}/kiosks", json={"name": "door", **asked}), status, code)
    assert [key for key in api.everything("/v1/keys") if key["galleries"] == [gallery.name]] == []


def test_the_page_is_open_and_without_https_there_is_no_authority(server, api):
    page = Api(server.url, key=None).get("/kiosk")
    assert page.status_code == 200 and "trusted-types kiosk" in page.headers["content-security-policy"]
    problem(api.get("/kiosk/authority.crt"), 404, "not_found")
    assert ok(api.get("/v1/https")) == {"addresses": []}
