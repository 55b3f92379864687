"""The certificate and key with which `signlab up` serves HTTPS."""

import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

from cryptography import x509

from signlab.app import address
from signlab.models.errors import InputError


def checked_names(certificate: Path, key: Path) -> list[str]:
    """The hosts that the certificate is for. Raises unless the pair can serve."""

    def refuse_password() -> NoReturn:
        raise InputError(f"The key {key} has a passphrase. Write it without one: openssl pkey -in KEY -out NEW_KEY")

    try:
        own = x509.load_pem_x509_certificates(certificate.read_bytes())[0]
    except ValueError:
        raise InputError(f"{certificate} holds no certificate. Give --cert a file with BEGIN CERTIFICATE.") from None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, refuse_password)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):  # the latter for another kind of key
            raise InputError(f"The key {key} does not belong to the certificate {certificate}.") from None
        cause = f" ({error.reason})" if error.reason else ""
        raise InputError(f"{key} holds no usable key{cause}. Give --key a file with BEGIN PRIVATE KEY.") from None
    if (end := own.not_valid_after_utc) < datetime.now(UTC):
        raise InputError(f"The certificate {certificate} expired on {end:%Y-%m-%d}, so browsers refuse it. Renew it.")
    try:
        names = own.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return []
    return [*names.get_values_for_type(x509.DNSName), *map(str, names.get_values_for_type(x509.IPAddress))]


def hosts(listening: str, names: list[str]) -> tuple[str, str]:
    """The host for the owner's browser and that for other devices, each one of the certificate's `names` if it can."""
    if address.is_loopback(listening):
        own = listening if listening in names else next(filter(address.is_loopback, names), listening)
        return own, own
    public = [name for name in names if not address.is_loopback(name) and "*" not in name]
    if listening not in address.EVERY_INTERFACE:
        host = listening if listening in names else next(iter(public), listening)
        return host, host
    loopback = "::1" if listening == "::" else "127.0.0.1"
    others = [*public, *address.network_addresses(), loopback][0]
    local = [name for name in (loopback, "localhost") if name in names]
    return [*local, *public, loopback][0], others
