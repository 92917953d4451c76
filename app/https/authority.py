"""The server's own certificate authority, and the certificate that it serves.

A tablet trusts the authority once. The server's certificate can then be renewed, or follow a new address, with nothing
to do on the tablet. The authority may vouch for local names only, so its key is of no use against other sites.
"""

import fcntl
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from app.errors import CannotStart
from app.https.addresses import LOCAL_DOMAINS, LOCAL_NETWORKS

AUTHORITY_LIFE = timedelta(days=20 * 365)
SERVER_LIFE = timedelta(days=365)  # Apple's devices refuse one of over 825 days.
RENEWED_BEFORE = timedelta(days=60)
BACKDATED = timedelta(days=2)  # For a tablet whose clock is slow.
PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class Authority:
    folder: Path

    @property
    def public_file(self) -> Path:
        """The authority's certificate, which is what clients trust."""
        return self.folder / "authority.crt"

    @property
    def server_file(self) -> Path:
        """The server's certificate and its key."""
        return self.folder / "server.pem"

    def fingerprint(self) -> str:
        return _certificate_in(self.public_file).fingerprint(hashes.SHA256()).hex(" ").upper()

    def provide(self, names: Sequence[str], now: datetime | None = None) -> None:
        """Leave a current certificate for these names in `server_file`. Any number of processes may call this."""
        now, wanted = now or datetime.now(UTC), [_general_name(name) for name in names]
        try:
            with self._locked():
                issuer, key = self._authority(wanted, now)
                if not self._is_current(issuer, wanted, now):
                    self._check_permitted(issuer, wanted)
                    _write(self.server_file, _server_pem(issuer, key, wanted, now))
        except OSError as error:
            raise CannotStart(f"HTTPS keeps its certificates in {self.folder}: {error.strerror}.") from error

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with open(self.folder / "lock", "w", opener=_private) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _authority(
        self, names: Sequence[x509.GeneralName], now: datetime
    ) -> tuple[x509.Certificate, ec.EllipticCurvePrivateKey]:
        """One that is damaged is never replaced unasked: every tablet would stop."""
        file = self.folder / "authority.pem"
        if not file.exists():
            _write(file, _authority_pem(names, now))
        try:
            certificate, key = _certificate_in(file), serialization.load_pem_private_key(file.read_bytes(), None)
        except ValueError:
            raise CannotStart(f"{file} is damaged. Put back a copy, or {self._starting_again}") from None
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        public = certificate.public_bytes(PEM)
        if not self.public_file.exists() or self.public_file.read_bytes() != public:
            _write(self.public_file, public)
        return certificate, key

    def _is_current(self, issuer: x509.Certificate, names: Sequence[x509.GeneralName], now: datetime) -> bool:
        try:
            certificate = _certificate_in(self.server_file)
            serialization.load_pem_private_key(self.server_file.read_bytes(), None)
        except (FileNotFoundError, ValueError):
            return False
        return (
            certificate.issuer == issuer.subject
            and certificate.not_valid_before_utc <= now < certificate.not_valid_after_utc - RENEWED_BEFORE
            and set(names) <= set(certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value)
        )

    def _check_permitted(self, issuer: x509.Certificate, names: Sequence[x509.GeneralName]) -> None:
        permitted = issuer.extensions.get_extension_for_class(x509.NameConstraints).value.permitted_subtrees or []
        for name in names:
            if not any(_is_within(name, subtree) for subtree in permitted):
                raise CannotStart(
                    f"This server's authority may vouch only for local names, and {name.value} is none. "
                    f"Use a private address or a name that ends in .local, or {self._starting_again}"
                )

    @property
    def _starting_again(self) -> str:
        return f"delete {self.folder} and have each tablet trust the new authority."


def _authority_pem(names: Sequence[x509.GeneralName], now: datetime) -> bytes:
    """Besides local names, it may vouch for those that the server has when it is made."""
    local: list[x509.GeneralName] = [*map(x509.DNSName, LOCAL_DOMAINS), *map(x509.IPAddress, LOCAL_NETWORKS)]
    others = [
        x509.IPAddress(ip_network(name.value)) if isinstance(name, x509.IPAddress) else name
        for name in names
        if not any(_is_within(name, subtree) for subtree in local)
    ]
    key, subject = ec.generate_private_key(ec.SECP256R1()), _subject(f"nearspan authority {secrets.token_hex(4)}")
    draft = (
        _draft(subject, key, now, AUTHORITY_LIFE, signs_certificates=True)
        .issuer_name(subject)
        .add_extension(x509.NameConstraints([*local, *others], None), critical=True)
    )
    return _pem(draft.sign(key, hashes.SHA256()), key)


def _server_pem(
    issuer: x509.Certificate, issuer_key: ec.EllipticCurvePrivateKey, names: Sequence[x509.GeneralName], now: datetime
) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    draft = (
        _draft(_subject("nearspan server"), key, now, SERVER_LIFE, signs_certificates=False)
        .issuer_name(issuer.subject)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()), critical=False)
    )
    return _pem(draft.sign(issuer_key, hashes.SHA256()), key)


def _draft(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, now: datetime, life: timedelta, *, signs_certificates: bool
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=signs_certificates,
        crl_sign=signs_certificates,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - BACKDATED)
        .not_valid_after(now + life)
        .add_extension(x509.BasicConstraints(signs_certificates, 0 if signs_certificates else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _subject(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _is_within(name: x509.GeneralName, subtree: x509.GeneralName) -> bool:
    if type(name) is not type(subtree):
        return False
    return (
        name.value in subtree.value
        if isinstance(name, x509.IPAddress)
        else f".{name.value}".endswith(f".{subtree.value}")
    )


def _certificate_in(file: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(file.read_bytes())


def _pem(certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> bytes:
    """In one file, so that no crash leaves a certificate beside another's key."""
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(PEM) + secret


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _write(file: Path, content: bytes) -> None:
    draft = file.with_suffix(".new")
    with open(draft, "wb", opener=_private) as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
