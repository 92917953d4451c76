import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearspan.core.domain import MIB, Limits
from nearspan.files import tars
from nearspan.files.archives import open_archive
from nearspan.files.packed_files import PackedFiles


@given(st.lists(st.integers(0, 1500), min_size=1, max_size=8), st.randoms())
def test_packed_files_are_a_tar_of_the_stated_size_that_reads_in_any_order(tmp_path_factory, sizes, random):
    folder, files = tmp_path_factory.mktemp("packed"), {}
    for number, size in enumerate(sizes):
        (folder / str(number)).write_bytes(random.randbytes(size))
        files[f"PK00/{'Zoë' * 50}/{number}.jpg"] = folder / str(number)
    packed = PackedFiles(files.items(), lambda _: None)
    packed.read(700)
    size = packed.seek(0, io.SEEK_END)
    packed.seek(0)
    data = packed.read()
    assert len(data) == size == packed.tell()
    for stored in (data, gzip.compress(data)):
        with open_archive(io.BytesIO(stored), Limits()) as archive, pytest.MonkeyPatch.context() as patch:
            patch.setattr(tars, "READ_AHEAD", 2000)
            order = random.sample(archive.entries, len(sizes))
            archive.expect(order)
            read = {entry.path: archive.read(entry, MIB) for entry in order}
        assert read == {name: path.read_bytes() for name, path in files.items()}
