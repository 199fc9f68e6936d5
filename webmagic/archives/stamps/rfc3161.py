"""Timestamp requests and replies, and the roots that replies are trusted under."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from asn1crypto import parser, tsp
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from rfc3161_client import (
    HashAlgorithm,
    TimeStampRequest,
    TimestampRequestBuilder,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)

from webmagic.errors import Code, WebError
from webmagic.text import one_line

_DIGESTS = {"sha256": hashes.SHA256(), "sha384": hashes.SHA384(), "sha512": hashes.SHA512()}
# What the parsers raise on bytes of the wrong shape.
_MALFORMED = (
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError),
    *(UnsupportedAlgorithm, x509.InvalidVersion),
)


class BadReply(Exception):
    """Its text continues a sentence that begins with the reply's name."""


def request_for(manifest: bytes) -> TimeStampRequest:
    """It holds the manifest's digest and a nonce, and asks for the signer's certificate."""
    return TimestampRequestBuilder(manifest, HashAlgorithm.SHA256).build()


def trusted_roots(extra: Sequence[str], settings_folder: Path) -> list[x509.Certificate]:
    """Return the shipped roots, and those in the files of `stamp.roots`."""
    shipped = files("webmagic.archives.stamps").joinpath("roots.pem").read_bytes()
    roots = x509.load_pem_x509_certificates(shipped)
    for name in extra:
        # Never from the working directory, which may be someone else's project.
        path = settings_folder / Path(name).expanduser()
        try:
            roots += x509.load_pem_x509_certificates(path.read_bytes())
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or "it holds no PEM certificate"
            cause = f"stamp.roots names {path}, which cannot be used: {reason}."
            fix = "Give the full path of a file with -----BEGIN CERTIFICATE----- in it."
            raise WebError(Code.INVALID_INPUT, cause, fix) from None
    return roots


class Token:
    """A reply that grants a timestamp, and is signed by the certificate that it carries.

    Anyone can make one of those, so its time means nothing unless it `is_trusted`.
    """

    def __init__(self, reply: bytes) -> None:
        """Raises BadReply."""
        try:
            _check_granted(reply)
            self._response = decode_timestamp_response(_in_der_order(reply))
            signer = _signer_of(reply)
            info = self._response.tst_info
            self.time: datetime = info.gen_time
            self.nonce: int | None = info.nonce
            self.signer = _name_of(signer)
            self._digest = info.message_imprint.message
        except _MALFORMED:
            raise BadReply("is not a well-formed timestamp") from None

    def is_of(self, manifest: bytes) -> bool:
        return self._digest == hashlib.sha256(manifest).digest()

    def is_trusted(self, roots: Sequence[x509.Certificate]) -> bool:
        """Say whether, at the stamped time, one of `roots` vouched for the signer's timestamps."""
        # The library trusts every certificate that it is handed, "intermediates" too.
        verifier = VerifierBuilder(roots=list(roots)).build()
        try:
            return verifier.verify(self._response, self._digest)
        except (VerificationError, x509.DuplicateExtension, *_MALFORMED):
            return False


def _check_granted(reply: bytes) -> None:
    # The status comes first, and is read by itself because a refusal has nothing after it.
    *_, contents, _ = parser.parse(reply)
    status = tsp.PKIStatusInfo.load(contents).native
    if status["status"] != "granted":
        said = " ".join(status["status_string"] or sorted(status["fail_info"] or ()))
        raise BadReply(f"is a refusal: {one_line(said or str(status['status']), 120)}")


def _in_der_order(reply: bytes) -> bytes:
    """DigiCert and FreeTSA send their certificates unsorted, which the library refuses to read.

    No signature covers that order.
    """
    signed = tsp.TimeStampResp.load(reply)["time_stamp_token"]["content"]
    certificates = [one.dump() for one in signed["certificates"]]
    return reply.replace(b"".join(certificates), b"".join(sorted(certificates)), 1)


def _signer_of(reply: bytes) -> x509.Certificate:
    """Return the certificate that signed the reply.

    The library stops at an unknown root before it looks at the signature, and so cannot tell a
    stranger's stamp from an edited one.
    """
    signed = tsp.TimeStampResp.load(reply)["time_stamp_token"]["content"]
    (info,) = signed["signer_infos"]
    wanted = info["sid"].chosen
    found = [
        one.dump()
        for one in signed["certificates"]
        if (one.chosen.issuer, one.chosen.serial_number)
        == (wanted["issuer"], wanted["serial_number"].native)
    ]
    if len(found) != 1:
        raise BadReply("does not carry its signer's certificate exactly once")
    signer = x509.load_der_x509_certificate(found[0])
    key, digest = signer.public_key(), _DIGESTS.get(info["digest_algorithm"]["algorithm"].native)
    scheme = info["signature_algorithm"].signature_algo
    if digest is None or scheme not in ("rsassa_pkcs1v15", "ecdsa"):
        raise BadReply("is not signed with SHA-2 and RSA PKCS #1 v1.5 or ECDSA")
    content = bytes(signed["encap_content_info"]["content"])
    attributes, signature = info["signed_attrs"], info["signature"].native
    (claimed,) = (one["values"][0] for one in attributes if one["type"].native == "message_digest")
    try:
        if claimed.native != hashlib.new(digest.name, content).digest():
            raise InvalidSignature
        # The attributes are signed as a SET, not under the tag that they have here (RFC 5652, 5.4).
        if isinstance(key, rsa.RSAPublicKey):
            key.verify(signature, attributes.untag().dump(), padding.PKCS1v15(), digest)
        elif isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(signature, attributes.untag().dump(), ec.ECDSA(digest))
        else:
            raise InvalidSignature
    except InvalidSignature:
        raise BadReply("does not match its signature") from None
    return signer


def _name_of(certificate: x509.Certificate) -> str:
    names = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return one_line(str(names[0].value) if names else certificate.subject.rfc4514_string(), 80)
