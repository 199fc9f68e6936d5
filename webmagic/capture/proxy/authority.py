"""A certificate authority whose key lives only in this process's memory."""

from __future__ import annotations

import os
import ssl
import tempfile
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from webmagic.net.guard import literal

_LIFETIME = timedelta(days=365)


class Authority:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _named(f"webmagic capture {os.urandom(4).hex()}")
        self._contexts: dict[str, ssl.SSLContext] = {}
        signs_certificates = x509.KeyUsage(
            digital_signature=True,
            key_cert_sign=True,
            crl_sign=True,
            content_commitment=False,
            key_encipherment=False,
            data_encipherment=False,
            key_agreement=False,
            encipher_only=False,
            decipher_only=False,
        )
        critical = [x509.BasicConstraints(ca=True, path_length=0), signs_certificates]
        self.certificate = self._issue(self._name, self._key, critical)

    def serving_as(self, host: str) -> ssl.SSLContext:
        return self._contexts.get(host) or self._contexts.setdefault(host, self._context(host))

    def _context(self, host: str) -> ssl.SSLContext:
        key, password = ec.generate_private_key(ec.SECP256R1()), os.urandom(16).hex().encode()
        name = x509.IPAddress(address) if (address := literal(host)) else x509.DNSName(host)
        extensions = [
            x509.SubjectAlternativeName([name]),
            x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),
        ]
        encryption = serialization.BestAvailableEncryption(password)
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        # `ssl` takes a key only from a file, so this host's goes there encrypted.
        descriptor, path = tempfile.mkstemp(dir=self._folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(pem + self._issue(_named(host[:64]), key, extensions))
            context.load_cert_chain(path, password=password)
        finally:
            os.unlink(path)
        return context

    def _issue(
        self,
        subject: x509.Name,
        key: ec.EllipticCurvePrivateKey,
        extensions: list[x509.ExtensionType],
    ) -> bytes:
        now, public = datetime.now(UTC), key.public_key()
        serial, since, until = x509.random_serial_number(), now - timedelta(days=1), now + _LIFETIME
        builder = x509.CertificateBuilder(self._name, subject, public, serial, since, until)
        # Python 3.13's strict checks want both of these.
        ours = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in (*extensions, ours, x509.SubjectKeyIdentifier.from_public_key(public)):
            is_critical = isinstance(extension, x509.BasicConstraints | x509.KeyUsage)
            builder = builder.add_extension(extension, is_critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def _named(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])
