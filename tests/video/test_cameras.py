"""The TOML file of cameras."""

import pytest

from nearspan.errors import InvalidRequest
from nearspan.video.area import Area
from nearspan.video.cameras import read_cameras

SECRET = "hunter2"
DOOR = f'[[camera]]\nname = "door"\naddress = "rtsp://viewer:{SECRET}@camera.example/live"\n'


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "cameras.toml").write_bytes(text.encode(encoding))
    return read_cameras(path, {"gallery": "staff", "min_face": 40, "liveness": "off"})


def test_a_cameras_settings_come_before_the_files_and_those_before_the_options(tmp_path):
    (tmp_path / "monday.mp4").touch()
    text = f"""liveness = "require"\n{DOOR}zone = [0.5, 0, 0.5, 1]\ndirection = "in"
        [[camera]]\nname = "Zoë"\naddress = 0\nliveness = "check"
        [[camera]]\nname = 3\naddress = "monday.mp4"\nstart = 2020-03-02T08:00:00Z\ngallery = "guests"\n"""
    door, desk, film = read(tmp_path, text.replace("\n", "\r\n"), "utf-8-sig")
    assert (door.area, door.direction, door.liveness, door.min_face) == (Area(0.5, 0, 1, 1), "in", "require", 40)
    assert (desk.name, desk.address, desk.liveness, desk.area) == ("Zoë", "0", "check", Area())
    assert (film.address, film.gallery, film.start.hour) == (str(tmp_path / "monday.mp4"), "guests", 8)
    assert SECRET not in repr(door)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no cameras"),
        (DOOR.replace("[[camera]]", "[camera]"), "lists no cameras"),
        (DOOR.replace('live"', "live"), "line 3"),
        (DOOR.replace("address", "url"), "camera 1: url is no setting"),
        (DOOR.replace('name = "door"\n', ""), "camera 1: name: Field required"),
        (DOOR.replace('name = "door"', 'address = "door"').replace('address = "rtsp', 'name = "rtsp'), "no address"),
        (DOOR.replace('"rtsp', '["rtsp').replace('live"', 'live"]'), "address: Input should be a valid string"),
        (DOOR + DOOR, "camera 2: An earlier camera has the same name"),
        (DOOR + "zone = [0, 0, 960, 1080]", "shares of the picture"),
        (DOOR + "zone = [0, 0, nan, 1]", "shares of the picture"),
        (DOOR + "zone = [0, 0, 1]", "four numbers"),
        (DOOR + 'direction = "up"', "'in' or 'out'"),
        (DOOR + "start = 2020-03-02T08:00:00", "is for a file"),
    ],
)
def test_a_mistake_is_named_and_the_password_is_not(tmp_path, text, cause):
    with pytest.raises(InvalidRequest, match=cause) as raised:
        read(tmp_path, text)
    assert SECRET not in raised.value.detail
