"""A self-signed certificate, for an operator who has none."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from leaflens.web.storage.folder import write_private_file

_LIFETIME = timedelta(days=800)  # Apple's devices refuse more than 825.
_RENEW_BEFORE = timedelta(days=90)


def own_certificate(data_dir: Path, hosts: list[str]) -> Path:
    """A file with the certificate and its key. It is kept, since phones warn about each new one."""
    path = data_dir / "certificate.pem"
    names = [_general_name(host) for host in hosts]
    if not (path.exists() and _still_serves(path, names)):
        write_private_file(path, _make(names))
    return path


def fingerprint(path: Path) -> str:
    return _read(path).fingerprint(hashes.SHA256()).hex(":").upper()


def _read(path: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(path.read_bytes())


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _still_serves(path: Path, names: list[x509.GeneralName]) -> bool:
    certificate = _read(path)
    covered = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    lasts = certificate.not_valid_after_utc - datetime.now(UTC) > _RENEW_BEFORE
    return lasts and set(names) <= set(covered)


def _make(names: list[x509.GeneralName]) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Leaflens")])
    start = datetime.now(UTC) - timedelta(days=1)  # A phone's clock may be behind.
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + _LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem) + private
