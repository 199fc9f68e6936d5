"""One provider's line: its switch, status, quota, key and Test button."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from webmagic.admin.probe import Probe, probe
from webmagic.admin.provider_status import ProviderStatus
from webmagic.admin.quota import QuotaStatus, quota_statuses, reports_quota
from webmagic.display.markup import text
from webmagic.errors import WebError
from webmagic.model import Tier
from webmagic.notebook.panel.controls import Controls
from webmagic.notebook.panel.labels import quota_words, status_of, title_of
from webmagic.notebook.panel.secret_field import SecretEditor
from webmagic.notebook.panel.widgets import Note, box, button, in_background, label, styled, toned

if TYPE_CHECKING:
    from webmagic.api import Web


class ProviderRow:
    def __init__(
        self, web: Web, standing: ProviderStatus, controls: Controls, changed: Callable[[], None]
    ) -> None:
        provider = standing.provider
        name, title = provider.name, title_of(provider)
        self._web = web
        self._name = name
        self._status_of = standing
        self._changed = changed
        self._quota_status: QuotaStatus | None = None
        self._look_ups = 0
        self._testing = False
        self._drawing = threading.Lock()
        self._note = note = Note()
        self._status = label()
        self._test = button("Test", title, self._on_test)
        self._key = None
        first, entry = label(text(title), "name"), label()
        if standing.automatic:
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
        self.widget = box(first, self._status, entry, self._test, note.widget, style="row")

    def show(self, standing: ProviderStatus) -> None:
        before, self._status_of = self._status_of, standing
        provider = standing.provider
        if self._key:
            self._key.show(standing.key_source)
        needs_key = provider.key_env and not (provider.key_optional or standing.key_source)
        self._test.disabled = bool(needs_key) or (standing.automatic and not provider.base_url)
        if standing.key_problem:
            self._note.say(str(standing.key_problem), "bad")
        is_news = (before.left_out, before.key_source) != (standing.left_out, standing.key_source)
        if is_news or not self._look_ups:
            self.load_quota()
        self._show_status()

    def load_quota(self) -> None:
        if self._quota_status and self._quota_status.error:
            self._note.say(None)
        self._look_ups += 1
        self._quota_status = None
        standing, look_up = self._status_of, self._look_ups

        def load() -> None:
            try:
                allowance = quota_statuses(self._web.session, [self._name])[self._name]
            except WebError as error:
                allowance = QuotaStatus(error=error)
            if look_up == self._look_ups:  # or it is about a key that has been replaced
                self._quota_status = allowance
                if allowance.error:
                    self._note.say(f"Quota: {allowance.error.cause}", "bad")
                self._show_status()

        # Opening the panel must not contact a vendor that is switched off.
        if reports_quota(type(standing.provider)) and not (
            standing.left_out or standing.key_problem
        ):
            self._quota_status = QuotaStatus(note="asking for the quota…")
            in_background(load)
        self._show_status()

    def _show_status(self) -> None:
        with self._drawing:  # or an older status could overwrite the quota that has just come
            standing = self._status_of
            words, tone = status_of(standing)
            why = text(standing.rest.cause) if standing.rest else ""
            state = f'<span class="wm-state wm-is-{tone}" title="{why}">{text(words)}</span>'
            quota = quota_words(standing, self._quota_status)
            self._status.value = f"{state} {toned(f'· {quota}', 'dim')}" if quota else state

    def _on_new_key(self) -> None:
        look_ups = self._look_ups
        self._changed()
        if look_ups == self._look_ups:
            self.load_quota()

    def _on_test(self) -> None:
        def test() -> None:
            try:
                outcome = probe(self._web.session, [self._name], consented=True)[self._name]
            except WebError as error:
                outcome = Probe(error=error)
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
