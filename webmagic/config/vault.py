"""Secrets at rest: AES-256-GCM, under an owner-only master key kept in another folder."""

from __future__ import annotations

import base64
import contextlib
import os
from collections.abc import Iterator
from typing import Any

import orjson

from webmagic.config.folders import Folders
from webmagic.errors import Code, WebError
from webmagic.storage.atomic_files import (
    AtomicFile,
    locked,
    read_file,
    sync_folder,
    unwritable,
    write_file,
)

VAULT_FORMAT = 1
_KEY_BYTES = 32
_NONCE_BYTES = 12
_OWNER_ONLY = 0o600


class Vault:
    def __init__(self, folders: Folders) -> None:
        self.path = folders.config / "vault.json"
        self.master_path = folders.keys / "master.key"

    def sealed(self) -> dict[str, str]:
        """Return each name with its encrypted secret. This needs no master key."""
        try:
            if (content := read_file(self.path)) is None:
                return {}
            vault = orjson.loads(content)
            if vault["format"] == VAULT_FORMAT:
                return {name: str(sealed) for name, sealed in {**vault["secrets"]}.items()}
            problem, fix = f"has format {vault['format']}", "Upgrade webmagic."
        except (OSError, ValueError, LookupError, TypeError):
            problem, fix = "cannot be read", "Restore it, or delete it and set your keys again."
        raise WebError(Code.CREDENTIAL_MISSING, f"The vault {self.path} {problem}.", fix)

    def unseal(self, name: str, sealed: str) -> str:
        from cryptography.exceptions import InvalidTag

        cipher = self._cipher()
        try:
            raw = base64.b64decode(sealed)
            # The name is authenticated, so one provider's key cannot be moved to another's entry.
            secret: bytes = cipher.decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], name.encode())
        except (InvalidTag, ValueError, TypeError):
            raise WebError(
                Code.CREDENTIAL_MISSING,
                f"The saved {name} secret does not open with the master key {self.master_path}.",
                f"Restore that file, or save it again with webmagic.set_key({name!r}).",
            ) from None
        return secret.decode()

    def put(self, name: str, secret: str) -> None:
        with self._editing() as secrets:
            # With secrets in the vault, a missing master key is one to restore, not to replace.
            if not secrets and not os.path.lexists(self.master_path):
                self._create_master()
            nonce = os.urandom(_NONCE_BYTES)
            sealed = nonce + self._cipher().encrypt(nonce, secret.encode(), name.encode())
            secrets[name] = base64.b64encode(sealed).decode()

    def delete(self, name: str) -> None:
        with self._editing() as secrets:
            secrets.pop(name, None)

    def master_is_exposed(self) -> bool:
        try:
            # On Windows the profile's ACL does this work, and the mode says nothing.
            return os.name == "posix" and bool(self.master_path.stat().st_mode & 0o077)
        except OSError:
            return False

    def _create_master(self) -> None:
        folder = self.master_path.parent
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with AtomicFile(folder, _OWNER_ONLY) as atomic:
                atomic.file.write(os.urandom(_KEY_BYTES))
                atomic.finish()
                # Unlike a rename, a link cannot replace a key, even where NFS ignores the lock.
                with contextlib.suppress(OSError):
                    os.link(atomic.path, self.master_path)
                if not os.path.lexists(self.master_path):  # a file system without links
                    os.rename(atomic.path, self.master_path)
            sync_folder(folder)
        except OSError as error:
            raise unwritable(self.master_path, error) from None

    @contextlib.contextmanager
    def _editing(self) -> Iterator[dict[str, str]]:
        try:
            with locked(self.path, timeout=10):
                secrets = self.sealed()
                yield secrets
                content = orjson.dumps({"format": VAULT_FORMAT, "secrets": secrets})
                write_file(self.path, content, mode=_OWNER_ONLY)
        except OSError as error:
            raise unwritable(self.path, error) from None

    def _cipher(self) -> Any:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        try:
            master = self.master_path.read_bytes()
            if len(master) == _KEY_BYTES:
                return AESGCM(master)
            problem = "it is damaged"
        except OSError as error:
            problem = str(error.strerror)
        raise WebError(
            Code.CREDENTIAL_MISSING,
            f"Cannot load the master key {self.master_path}: {problem}.",
            f"Restore it, or delete both it and {self.path} and set your keys again.",
        )
