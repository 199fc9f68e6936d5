"""One provider's line: its switch, status, quota, key and Test button."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from webmagic.admin.probe import Probe, probe
from webmagic.admin.provider_status import ProviderStatus
from webmagic.admin.quota import QuotaStatus, quota_statuses, reports_quota
from webmagic.display.markup import element, text
from webmagic.errors import WebError
from webmagic.model import Tier
from webmagic.notebook.panel.controls import Controls
from webmagic.notebook.panel.labels import quota_label, status_of, title_of
from webmagic.notebook.panel.secret_field import SecretEditor
from webmagic.notebook.panel.widgets import (
    Note,
    box,
    button,
    in_background,
    label,
    set_content,
    styled,
    toned,
)
from webmagic.text import one_line

if TYPE_CHECKING:
    from webmagic.api import Web


class ProviderRow:
    """One provider's widgets, which live as long as the panel. Requests run in the background."""

    def __init__(
        self, web: Web, status: ProviderStatus, controls: Controls, changed: Callable[[], None]
    ) -> None:
        provider = status.provider
        name, title = provider.name, title_of(provider)
        self._web = web
        self._name = name
        self._status = status
        self._changed = changed
        self._quota_status: QuotaStatus | None = None
        self._lookups = 0
        self._testing = False
        self._drawing = threading.Lock()
        self._note = note = Note()
        self._status_label = label()
        self._test = button("Test", title, self._on_test)
        self._key = None
        first, entry = label(title, "name"), label()
        if status.automatic:
            first = controls.switch(f"providers.{name}.enabled", title, note)
        if provider.key_env:
            hint = "Key (optional)" if provider.key_optional else "Paste a key"
            self._key = SecretEditor(
                lambda: web.session, name, f"{title} key", hint, note, self._on_new_key
            )
            entry = self._key.widget
        elif provider.tier is Tier.OWN_SERVER:
            setting, hint = f"providers.{name}.base_url", "https://search.example.org"
            entry = styled(controls.words(setting, f"{title} address", hint, note), "unlabelled")
        self.widget = box(first, self._status_label, entry, self._test, note.widget, style="row")

    def show(self, status: ProviderStatus) -> None:
        before, self._status = self._status, status
        provider = status.provider
        if self._key:
            self._key.show(status.key_source)
        needs_key = provider.key_env and not (provider.key_optional or status.key_source)
        self._test.disabled = bool(needs_key) or (status.automatic and not provider.base_url)
        if status.key_problem:
            self._note.say(str(status.key_problem), "bad")
        has_changed = (before.left_out, before.key_source) != (status.left_out, status.key_source)
        if has_changed or not self._lookups:
            self.load_quota()
        self._show_status()

    def load_quota(self) -> None:
        if self._quota_status and self._quota_status.error:
            self._note.say(None)
        self._lookups += 1
        self._quota_status = None
        status, lookup = self._status, self._lookups

        def load() -> None:
            try:
                quota = quota_statuses(self._web.session, [self._name])[self._name]
            except WebError as error:
                quota = QuotaStatus(error=error)
            if lookup == self._lookups:  # or it is about a key that has been replaced
                self._quota_status = quota
                if quota.error:
                    self._note.say(f"Quota: {quota.error.cause}", "bad")
                self._show_status()

        # Opening the panel must not contact a vendor that is switched off.
        if reports_quota(type(status.provider)) and not (status.left_out or status.key_problem):
            self._quota_status = QuotaStatus(note="asking for the quota…")
            in_background(load)
        self._show_status()

    def _show_status(self) -> None:
        with self._drawing:  # or an older status could overwrite the quota that has just come
            status = self._status
            words, tone = status_of(status)
            why = one_line(status.cooldown.cause) if status.cooldown else ""
            state = element("span", text(words), class_=f"wm-state wm-is-{tone}", title=why)
            if quota := quota_label(status, self._quota_status):
                state += " " + toned(f"· {quota}", "dim")
            set_content(self._status_label, state)

    def _on_new_key(self) -> None:
        lookups = self._lookups
        self._changed()
        if lookups == self._lookups:
            self.load_quota()

    def _on_test(self) -> None:
        def test() -> None:
            try:
                outcome = probe(self._web.session, [self._name], consented=True)[self._name]
            except WebError as error:
                outcome = Probe(error.cause, error)
            finally:
                self._testing = False
            if outcome.error:
                self._note.say(f"{outcome.error.code}: {outcome.error}", "bad")
            else:
                self._note.say(f"It works: {outcome.summary}.", "good")
            self._changed()

        if not self._testing:  # a double click must not spend two credits
            self._testing = True
            self._note.say("Testing…")
            in_background(test)
