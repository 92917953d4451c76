import gzip
import io
import struct
import tarfile
import tracemalloc
import unicodedata
import zipfile
import zlib
from functools import partial

import numpy as np
import pytest

from app.errors import status_of
from nearspan.core.domain import MIB, Limits
from nearspan.errors import InvalidRequest, NearspanError, TooLarge, UnsupportedFormat
from nearspan.files.archives import open_archive
from nearspan.files.layouts import plan
from tests.files.packing import tarred, zipped
from tests.files.pictures import GREY, mutated, saved

LIMITS = Limits()
CLEAN = {"Zoë/1.jpg": b"one", "Zoë/2.JPG": b"two", "山田 太郎/1.png": b"three", f"ann/{'long' * 40}.jpg": b"four"}
GALLERY = [("Zoë", b"one"), ("Zoë", b"two"), ("山田 太郎", b"three"), ("ann", b"four")]
CLUTTER = {
    "team/.DS_Store": b"\0\0\0\1Bud1",
    "team/README": b"Our team",
    "team/Zoë/Thumbs.db": b"\xd0\xcf\x11\xe0",
    "team/Zoë/._1.jpg": b"\0\5\x16\7",
    "team/Zoë/@eaDir/1.jpg/small.jpg": b"thumbnail",
    "__MACOSX/team/Zoë/._1.jpg": b"\0\5\x16\7",
}
PACKERS = {
    "zip": zipped,
    "stored zip": partial(zipped, compression=zipfile.ZIP_STORED),
    "Finder": lambda files: zipped({unicodedata.normalize("NFD", k): v for k, v in files.items()}, "utf-8"),
    "PowerShell": lambda files: zipped({k.replace("/", "\\"): v for k, v in files.items()}),
    "tar": tarred,
    "GNU tar of .": lambda files: tarred({f"./{k}": v for k, v in files.items()}, format=tarfile.GNU_FORMAT),
    "tar -P": lambda files: tarred({f"/home/me/{k}": v for k, v in files.items()}),
    "tar.gz": partial(tarred, mode="w:gz"),
}


def opened(data, limits=LIMITS):
    return open_archive(io.BytesIO(data), limits)


def gallery_of(archive):
    return [(subject, archive.read(entry, MIB)) for entry, subject in plan(archive.entries, "face").items]


@pytest.mark.parametrize("packer", PACKERS)
def test_a_wrapped_and_cluttered_archive_gives_the_clean_gallery(packer):
    files = {"team/": b"", "team/empty/": b"", **CLUTTER, **{f"team/{name}": data for name, data in CLEAN.items()}}
    with opened(PACKERS[packer](files)) as archive:
        assert gallery_of(archive) == GALLERY
        assert len(plan(archive.entries, "face").skipped) == len(CLUTTER)


@pytest.mark.parametrize(("encoding", "name"), [("cp437", "José Müller"), ("cp850", "Søren João")])
def test_explorers_western_names_are_read(encoding, name):
    with opened(zipped({f"{name}/1.jpg": b"x"}, encoding)) as archive:
        assert gallery_of(archive) == [(name, b"x")]


@pytest.mark.parametrize(
    ("encoding", "name"), [("gbk", "张伟"), ("shift_jis", "山田太郎"), ("cp949", "김민준"), ("cp866", "Иван Петров")]
)
def test_names_in_another_code_page_are_refused_not_garbled(encoding, name):
    with pytest.raises(InvalidRequest, match="UTF-8"), opened(zipped({f"{name}/1.jpg": b"x"}, encoding)):
        pass


def test_a_unicode_path_field_names_a_legacy_entry():
    name = "张伟/1.jpg"
    field = b"\1" + struct.pack("<I", zlib.crc32(name.encode("gbk"))) + name.encode()
    with opened(zipped({name: b"x"}, "gbk", extra=struct.pack("<HH", 0x7075, len(field)) + field)) as archive:
        assert gallery_of(archive) == [("张伟", b"x")]


def test_a_tar_name_that_is_not_utf8_fails_and_merges_no_subjects():
    files = {"Ren\udce9/1.jpg": b"x", "Ren\udce8/2.jpg": b"y", "ann/1.jpg": b"z"}
    with opened(tarred(files, format=tarfile.GNU_FORMAT)) as archive:
        assert gallery_of(archive) == [("ann", b"z")]
        assert len(plan(archive.entries, "face").failed) == 2


@pytest.mark.parametrize("packer", ["zip", "tar.gz"])
def test_a_picture_is_known_by_its_bytes_whatever_its_name(packer):
    with opened(PACKERS[packer]({"ann/scan": saved(GREY), "bob/1.dat": saved(GREY), "bob/notes": b"hi"})) as archive:
        assert gallery_of(archive) == [("ann", saved(GREY)), ("bob", saved(GREY))]


def test_a_hard_link_is_its_target_and_a_symbolic_link_is_not_followed():
    files = {"ann/1.jpg": b"a", "ann/2.jpg": b"b", "bob/1.jpg": (tarfile.LNKTYPE, "ann/1.jpg")}
    with opened(tarred({**files, "bob/2.jpg": (tarfile.SYMTYPE, "../ann/2.jpg")}, "w:gz")) as archive:
        entries = {entry.path: entry for entry in archive.entries}
        assert [archive.read(entries[name], 9) for name in files] == [b"a", b"b", b"a"]
        with pytest.raises(InvalidRequest, match="link"):
            archive.read(entries["bob/2.jpg"], 9)


def test_a_damaged_or_oversized_zip_entry_fails_alone():
    data = zipped({"a/1.jpg": b"first", "a/2.jpg": b"x" * 99, "a/3.jpg": b"third"}, compression=zipfile.ZIP_STORED)
    with opened(data.replace(b"first", b"furst")) as archive:
        damaged, large, good = archive.entries
        with pytest.raises(InvalidRequest, match="damaged"):
            archive.read(damaged, 98)
        with pytest.raises(TooLarge):
            archive.read(large, 98)
        assert archive.read(good, 98) == b"third"


@pytest.mark.parametrize("packer", ["zip", "tar", "tar.gz"])
@pytest.mark.parametrize("length", [4608, 4700, 6000])
def test_a_truncated_archive_is_refused_not_half_read(packer, length):
    noise = np.random.default_rng(0).bytes
    data = PACKERS[packer]({f"ann/{n}.jpg": noise(4096) for n in range(3)})
    with pytest.raises(InvalidRequest, match="truncated"), opened(data[:length]):
        pass


@pytest.mark.parametrize("data", [b"", b"Rar!\x1a\7" * 200, saved(GREY), gzip.compress(b"text" * 200)], ids=range(4))
def test_what_is_no_archive_is_told_which_ones_work(data):
    with pytest.raises(UnsupportedFormat, match=r"zip, tar or tar\.gz"), opened(data):
        pass


def test_a_zip_with_a_password_says_so():
    data = bytearray(zipped({"ann/1.jpg": b"x"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(UnsupportedFormat, match="password"), opened(data):
        pass


@pytest.mark.parametrize("packer", ["zip", "tar", "tar.gz"])
def test_each_limit_is_enforced(packer):
    data = PACKERS[packer]({f"ann/{n}.jpg": bytes(9000) for n in range(5)})
    with opened(data, Limits(archive_entries=5, archive_bytes=len(data), archive_expanded_bytes=60_000)) as archive:
        assert len(archive.entries) == 5
    for limit in ({"archive_entries": 4}, {"archive_bytes": len(data) - 1}, {"archive_expanded_bytes": 44_999}):
        with pytest.raises(TooLarge), opened(data, Limits(**limit)):
            pass


def test_a_long_tar_is_read_whole_up_to_the_limit():
    count = 2000
    blocks = [
        tarred({name: data})[:length] for name, data, length in (("a/1.jpg", b"x", 1024), ("é/2.jpg", b"y", 2048))
    ]
    data = gzip.compress(blocks[0] * (count - 1) + blocks[1] + bytes(1024), 1)
    with opened(data, Limits(archive_entries=count)) as archive:
        assert gallery_of(archive) == [("a", b"x")] * (count - 1) + [("é", b"y")]
    with pytest.raises(TooLarge), opened(data, Limits(archive_entries=count - 1)):
        pass


def peak_memory_of_refusal(opening, error):
    tracemalloc.start()
    try:
        with pytest.raises(error), opening as archive:
            archive.read(archive.entries[0], MIB)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_huge_zip_directory_is_refused_unparsed_even_where_its_count_lies():
    files, record = zipped({"a/1.jpg": b"x"})[:-22].split(b"PK\1\2")
    directory = (b"PK\1\2" + record) * 500_001
    end = struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(directory), len(files), 0)
    assert peak_memory_of_refusal(opened(files + directory + end), TooLarge) < 4 * MIB


def test_a_zip_whose_entries_share_their_bytes_is_refused():
    files, record = zipped({"a/1.jpg": saved(GREY)})[:-22].split(b"PK\1\2")
    directory = (b"PK\1\2" + record) * 9
    end = struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 9, 9, len(directory), len(files), 0)
    with pytest.raises(InvalidRequest, match="damaged"), opened(files + directory + end):
        pass


def test_a_zip_entry_that_understates_its_size_is_not_inflated():
    data = zipped({"a/1.jpg": bytes(30 * MIB)}).replace(struct.pack("<I", 30 * MIB), struct.pack("<I", 10))
    assert peak_memory_of_refusal(opened(data), InvalidRequest) < MIB


def test_a_compression_whose_output_cannot_be_bounded_is_not_run():
    data = zipped({"a/1.jpg": b"x"}, compression=zipfile.ZIP_BZIP2)
    assert peak_memory_of_refusal(opened(data), UnsupportedFormat) < MIB


@pytest.mark.parametrize("type", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_small_tar_that_claims_gigabytes_is_refused_from_the_header(type):
    member = tarfile.TarInfo("a/1.jpg")
    member.type, member.size = type, 2**31
    assert peak_memory_of_refusal(opened(gzip.compress(member.tobuf() + bytes(MIB))), TooLarge) < MIB


@pytest.mark.parametrize("packer", PACKERS)
def test_a_mutated_archive_gives_a_problem_or_files_that_its_checksums_vouch_for(packer):
    data, chance = PACKERS[packer]({**CLEAN, "ann/notes": b"hi"}), np.random.default_rng(0)
    has_checksums, read = not data[257:].startswith(b"ustar"), 0  # A plain tar checks only its headers.
    for _ in range(300):
        try:
            with opened(mutated(data, chance)) as archive:
                contents = {content for _, content in gallery_of(archive)}
        except NearspanError as error:
            assert status_of(error) in (413, 415, 422)
        else:
            read += 1
            assert contents <= {*CLEAN.values(), b"hi"} or not has_checksums
    assert 0 < read < 300
