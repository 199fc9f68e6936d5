"""One provider's line: its switch, status, quota, key and Test button."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from webmagic.broker.runtime.context import Context
from webmagic.diagnostics.probe import Probe, probe
from webmagic.diagnostics.provider_status import ProviderStatus
from webmagic.diagnostics.quota import QuotaStatus, quota_statuses, reports_quota
from webmagic.errors import Code, WebError
from webmagic.frames.views.markup import element, text
from webmagic.model import Tier
from webmagic.notebook.panel.controls import Controls
from webmagic.notebook.panel.labels import lacks, quota_label, status_of, title_of
from webmagic.notebook.panel.secret_field import (
    Circumstances,
    SecretEditor,
    circumstances,
    place_of,
)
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
    from webmagic.web import Web


class ProviderRow:
    """One provider's widgets, which live as long as the panel. Requests run in the background.

    What a request found is shown only while the key and settings that it was made with hold.
    """

    def __init__(
        self,
        web: Web,
        status: ProviderStatus,
        controls: Controls,
        edited: Callable[[str | None], None],
        refresh: Callable[[], None],
    ) -> None:
        provider = status.provider
        name, title = provider.name, title_of(provider)
        self._web = web
        self._name = name
        self._status = status
        self._controls = controls
        self._refresh = refresh
        self._lock = threading.RLock()
        self._circumstances = Circumstances()
        self._quota: QuotaStatus | None = None
        # Each stands for the request whose answer is awaited. Any other's is out of date.
        self._quota_request: object = None
        self._test_request: object = None
        self._test_failed = False
        self._note = note = Note()
        self._status_label = label("", "status")
        self._test = button("Test", title, self._on_test)
        self._address_setting = f"providers.{name}.base_url"
        self.key = None
        first, entry = label(title, "name"), label("", "empty")
        if status.automatic:
            first = controls.add(f"providers.{name}.enabled", title, note)
        if provider.key_env:
            hint = "Key (optional)" if provider.key_optional else "Paste a key"
            self.key = SecretEditor(
                web.session.home, name, f"{title} key", hint, note, controls.reword, edited
            )
            entry = self.key.widget
        elif provider.tier is Tier.OWN_SERVER:
            hint = "https://search.example.org"
            address = controls.add(self._address_setting, f"{title} address", note, hint)
            entry = styled(address, "unlabelled")
        entry = styled(entry, "entry")
        self.widget = box(first, self._status_label, entry, self._test, note.widget, style="row")

    def show(self, context: Context, status: ProviderStatus, *, afresh: bool = False) -> None:
        with self._lock:
            # A search in a cell may have overturned the last test's verdict.
            overturned = status.key_refused != self._status.key_refused
            self._status = status
            if self.key:
                self.key.show(context, afresh=afresh)
            self._test.disabled = bool(lacks(status))
            before, now = self._circumstances, circumstances(context, self._name)
            has_changed, self._circumstances = now != before, now
            if has_changed and self._test_request:
                self._show_test("The key or a setting changed during the test. Test again.", "warn")
            elif has_changed or ((afresh or overturned) and not self._test_request):
                self._show_test(None)
            quota_error = self._quota and self._quota.error
            if afresh or now.own != before.own:
                self._load_quota()
            elif has_changed and quota_error and quota_error.code != Code.UNAUTHORIZED:
                # Not asked again: halfway through a change of proxy, that could go out directly.
                self._quota = None
            self._draw()

    def _draw(self) -> None:
        status, quota = self._status, self._quota
        words, tone = status_of(status, quota)
        if self._test_failed and tone == "good":
            words, tone = "Test failed", "warn"
        why = one_line(status.cooldown.cause) if status.cooldown else ""
        state = element("span", text(words), class_=f"wm-state wm-is-{tone}", title=why)
        if left := quota_label(status, quota):
            state += " " + toned(f"· {left}", "dim")
        set_content(self._status_label, state)
        problem = quota and quota.error and f"Quota: {self._controls.reword(quota.error.cause)}"
        self._note.say(problem or None, "bad", about="quota")

    def _load_quota(self) -> None:
        self._quota_request = request = object()
        self._quota, status = None, self._status

        def load() -> None:
            try:
                quota = quota_statuses(self._web.session, [self._name])[self._name]
            except WebError as error:
                quota = QuotaStatus(error=error)
            with self._lock:
                if request is self._quota_request:
                    self._quota = quota
                    self._draw()

        # Opening the panel must not contact a vendor that is switched off.
        if reports_quota(type(status.provider)) and not (status.left_out or status.key_problem):
            self._quota = QuotaStatus(note="asking for the quota…")
            in_background(load)

    def _on_test(self) -> None:
        with self._lock:
            if self._test_request:  # a second click must not spend another credit
                return
            if self.key and self.key.has_unsaved_text:
                self._show_test("Not tested: save the key first.", "warn")
            elif self._controls.is_refused(self._address_setting):
                self._show_test("Not tested: correct the address first.", "warn")
            else:
                self._show_test("Testing…")
                self._test_request = request = object()
                in_background(lambda: self._run_test(request))
            self._draw()

    def _run_test(self, request: object) -> None:
        try:
            outcome = probe(self._web.session, [self._name], consented=True)[self._name]
        except WebError as error:
            outcome = Probe(error.cause, error)
        self._refresh()  # which notices what has changed meanwhile, here or in another kernel
        with self._lock:
            if request is not self._test_request:
                return
            if failure := outcome.error:
                self._show_test(f"{failure.code}: {self._controls.reword(failure)}", "bad")
            else:
                source = self._status.key_source
                how = f" with the key in {place_of(source)}" if source else " with no key"
                self._show_test(f"It works{how if self.key else ''}: {outcome.summary}.", "good")
                if self._quota and self._quota.error:
                    self._load_quota()
            self._draw()

    def _show_test(self, message: str | None, tone: str = "dim") -> None:
        self._test_request, self._test_failed = None, tone == "bad"
        self._note.say(message, tone, about="test")
