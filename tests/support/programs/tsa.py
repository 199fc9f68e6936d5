"""A timestamp authority: `openssl ts` behind the stand-in, with a root of its own."""

import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.needs import program
from tests.support.standin import Answer

PEM = serialization.Encoding.PEM
CONFIG = """
[tsa]
default_tsa = local
[local]
serial = {serial}
signer_cert = signer.pem
signer_key = signer.key
certs = root.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = {digests}
ess_cert_id_alg = sha256
clock_precision_digits = 0
"""


def openssl(*arguments, cwd=None, input=None):
    command = [program("openssl"), *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, input=input, capture_output=True, check=True).stdout


def _certificate(name, key, issuer, issuer_key, extension):
    def named(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        named(issuer),
        named(name),
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(days=1),
        now + timedelta(days=30),
    )
    return builder.add_extension(extension, critical=True).sign(issuer_key, hashes.SHA256())


class Authority:
    """Call it with a request that the stand-in received. Its replies carry its root."""

    def __init__(self, folder, name="Local TSA", digests="sha256"):
        self.folder, self.root, self._digests = folder, folder / "root.pem", digests
        folder.mkdir()
        root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        issuer = f"{name} root"
        root = _certificate(issuer, root_key, issuer, root_key, x509.BasicConstraints(True, None))
        usage = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING])
        signer = _certificate(name, key, issuer, root_key, usage)
        self.root.write_bytes(root.public_bytes(PEM))
        (folder / "signer.pem").write_bytes(signer.public_bytes(PEM))
        (folder / "signer.key").write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )

    def reply_to(self, query):
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        (scratch / "query").write_bytes(query)
        config = CONFIG.format(serial=scratch / "serial", digests=self._digests)
        (scratch / "config").write_text(config, encoding="utf-8")
        options = ("-config", scratch / "config", "-queryfile", scratch / "query")
        return openssl("ts", "-reply", *options, cwd=self.folder)

    def __call__(self, request):
        headers = {"Content-Type": "application/timestamp-reply"}
        return Answer(self.reply_to(request.body), headers=headers)
