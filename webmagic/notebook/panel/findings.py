"""What the panel has learnt by asking providers: their quotas, and whether a test passed."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from webmagic.broker.runtime.context import Context
from webmagic.config.folders import file_version
from webmagic.config.keys import PROXY
from webmagic.config.schema import GENERAL
from webmagic.diagnostics.probe import Probe, probe
from webmagic.diagnostics.provider_status import ProviderStatus
from webmagic.diagnostics.quota import QuotaStatus, quota_statuses, reports_quota
from webmagic.errors import WebError
from webmagic.request.snapshot import timestamp
from webmagic.storage.audit import Audit

if TYPE_CHECKING:
    from webmagic.web import Web

TESTING = Probe("Testing…")
_SHARED = [name for name in GENERAL if name.startswith(("proxy.", "permissions."))]


@dataclass
class Finding:
    """What is known of one provider while its key, the settings and its use stay as they are.

    A change replaces the whole object, so an answer that arrives late goes unseen.
    """

    own: object  # its key and its settings
    shared: object  # the proxy, the permissions, and whether the session is offline
    successes_before: int  # how many there had been when `own` last changed
    requests: int = 0
    key_has_worked: bool = False
    quota: QuotaStatus | None = None
    test: Probe | None = None


class _RecentAudit(Audit):
    """The audit without its old files, which may be long."""

    def __init__(self, folder: Path, since: float) -> None:
        super().__init__(folder)
        self._since = since

    def files(self) -> list[Path]:
        return [path for path in super().files() if file_version(path)[0] > self._since * 1e9]


class Findings:
    """One panel's findings. Call it under `lock`. Requests run on threads, then call `changed`."""

    def __init__(self, web: Web, changed: Callable[[], None], lock: threading.RLock) -> None:
        self._web = web
        self._changed = changed
        self._lock = lock
        self._audit = _RecentAudit(web.session.home.store.audit.folder, time.time() - 60)
        self._opened_at = timestamp()
        self._found: dict[str, Finding] = {}
        self._quota_due: set[str] = set()

    def current(
        self, context: Context, statuses: Mapping[str, ProviderStatus]
    ) -> Mapping[str, Finding]:
        """Drop what no longer holds, ask for the quotas that are due, and return what is left."""
        settings, keys = context.settings, context.keys

        def secret(name: str) -> object:
            return keys.source(name), keys.problem(name) is None and hash(keys.reveal(name))

        shared = (secret(PROXY), context.offline, [settings[name] for name in _SHARED])
        requests, successes = self._count_requests()
        for name, status in statuses.items():
            own, found = (secret(name), settings.provider(name)), self._found.get(name)
            if not found or found.own != own:
                found = Finding(own, shared, successes[name])
                self._quota_due.add(name)
            elif found.shared != shared:
                # The quota is not asked for: halfway through a change of proxy, that could go out
                # directly.
                found = Finding(own, shared, found.successes_before)
            elif found.requests != requests[name] and found.test is not TESTING:
                found = Finding(own, shared, found.successes_before)
            found.requests = requests[name]
            found.key_has_worked = successes[name] > found.successes_before
            self._found[name] = found
            # A vendor that is switched off is not contacted.
            is_in_use = not (status.left_out or status.key_problem)
            if name in self._quota_due and is_in_use and reports_quota(type(status.provider)):
                self._ask_for_quota(name, found)
        self._quota_due.clear()
        return self._found

    def forget(self) -> None:
        """Drop the finished tests, and ask for every quota again."""
        self._quota_due.update(self._found)
        for found in self._found.values():
            found.test = TESTING if found.test is TESTING else None

    def test(self, name: str) -> None:
        found = self._found[name]

        def run() -> None:
            try:
                outcome = probe(self._web.session, [name], consented=True)[name]
            except WebError as error:
                outcome = Probe(error.cause, error)
            with self._lock:
                found.test, found.requests = outcome, self._count_requests()[0][name]
                if self._found[name] is found:
                    self._quota_due.add(name)  # the test may have spent a credit
                self._changed()

        if found.test is not TESTING:  # a second click must not spend another
            found.test = TESTING
            _in_background(run)

    def _ask_for_quota(self, name: str, found: Finding) -> None:
        found.quota = asking = QuotaStatus(note="asking for the quota…")

        def run() -> None:
            try:
                quota = quota_statuses(self._web.session, [name])[name]
            except WebError as error:
                quota = QuotaStatus(error=error)
            with self._lock:
                if found.quota is asking:
                    found.quota = quota
                    self._changed()

        _in_background(run)

    def _count_requests(self) -> tuple[Counter[str], Counter[str]]:
        """Count, by provider, the attempts that any kernel has sent, and those that succeeded."""
        # An old file comes back whole when it is added to, and its past must not count as news.
        entries = (entry for entry in self._audit.entries() if entry.time >= self._opened_at)
        sent = [one for entry in entries for one in entry.attempts if one.sent]
        succeeded = Counter(one.provider for one in sent if one.outcome == "ok")
        return Counter(one.provider for one in sent), succeeded


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name="webmagic-panel", daemon=True).start()
