"""Archives made in memory from {name: bytes}."""

import io
import tarfile
import zipfile


class LegacyName(zipfile.ZipInfo):
    """An entry whose name is in some encoding, without the flag that says UTF-8."""

    encoding = "utf-8"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding, "replace"), self.flag_bits


def zipped(files, encoding=None, compression=zipfile.ZIP_DEFLATED, extra=b""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = (LegacyName if encoding else zipfile.ZipInfo)(name)
            member.extra = extra
            if encoding:
                member.encoding = encoding
            archive.writestr(member, data, compression)
    return buffer.getvalue()


def tarred(files, mode="w", format=tarfile.PAX_FORMAT):
    """A value that is a (type, target) pair makes a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode, format=format) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, tuple):
                (member.type, member.linkname), data = data, b""
            elif name.endswith("/"):
                member.type = tarfile.DIRTYPE
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
