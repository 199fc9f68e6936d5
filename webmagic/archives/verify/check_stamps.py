"""The stamps of the archives that are being verified, and the times that they prove."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from webmagic.archives.stamps.stamp_files import StampFolder
from webmagic.archives.verify.check_objects import Finding, brief, unusable
from webmagic.broker.runtime.home import Home
from webmagic.errors import WebError, warn
from webmagic.storage.archive import Archive
from webmagic.text import count

if TYPE_CHECKING:
    from cryptography.x509 import Certificate


class StampCheck:
    """For one call of `verify`. Trust comes from webmagic and the settings, never an archive."""

    def __init__(self, home: Home, archives: Iterable[Archive]) -> None:
        self.faults: list[Finding] = []
        self.times: dict[str, datetime] = {}  # the earliest, for each snapshot that is listed
        self._untrusted: list[str] = []
        stamps = []
        for folder in map(StampFolder, archives):
            self.faults += map(unusable, folder.unusable)
            self.faults += (Finding("missing", brief(one.finding)) for one in folder.missing)
            stamps += folder.stamps
        roots = _roots(home) if stamps else []
        for stamp in sorted(stamps, key=lambda one: one.token.time, reverse=True):
            if stamp.token.is_trusted(roots):
                self.times |= dict.fromkeys(stamp.manifest.hashes, stamp.token.time)
            else:
                self._untrusted.append(stamp.token.signer)

    def remarks(self) -> list[str]:
        if not self._untrusted:
            return []
        signers = ", ".join(sorted(set(self._untrusted))[:3])
        return [
            f"Ignored {count(len(self._untrusted), 'stamp')} signed as {signers}, for whom no "
            "trusted root vouches. If you trust the authority, add its root to stamp.roots."
        ]


def _roots(home: Home) -> list[Certificate]:
    """Verifying needs no settings, so a fault in them costs only the roots that they name."""
    from webmagic.archives.stamps.rfc3161 import trusted_roots

    try:
        settings = home.settings_files.load()
        if settings.load_error:
            raise settings.load_error
        return trusted_roots(settings["stamp.roots"], home.folders.config)
    except WebError as error:
        warn(f"Only the roots that ship with webmagic were trusted. {error}")
        return trusted_roots([], home.folders.config)
