"""Allow, ask and deny: for searching, and for each host."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.prompts import typed_answer
from webmagic.broker.runtime.thread_pool import ThreadPool
from webmagic.config.settings import Settings
from webmagic.errors import Code, WebError, warn
from webmagic.text import one_line
from webmagic.text.urls import is_on_domain

SEARCH = ""  # stands where a host would

_CHOICES = "[o]nce, for this [k]ernel, [a]lways, or [n]o:"
_ANSWERS = {"y": "once", "yes": "once"} | {
    typed: answer for answer in ("once", "kernel", "always") for typed in (answer, answer[0])
}


class Permissions:
    """The rules for one batch, with the answers given during it."""

    def __init__(self, home: Home, settings: Settings, pool: ThreadPool) -> None:
        self._home = home
        self._settings = settings
        self._pool = pool
        self._verdicts: dict[str, WebError | None] = {}

    def ask_about(
        self, subjects: Iterable[str], describe: Callable[[], str | None] = lambda: None
    ) -> None:
        """Settle these hosts, or SEARCH, with at most one prompt, which `describe` may word."""
        undecided = []
        for subject in dict.fromkeys(subjects):
            if subject not in self._verdicts:
                rule, setting = self._rule(subject)
                if rule == "ask" and self._home.granted.get(subject) != self._revision(subject):
                    undecided.append(subject)
                elif rule == "deny":
                    self._verdicts[subject] = _denial(subject, f"{setting} forbids it")
                else:
                    self._verdicts[subject] = None
        if undecided:
            self._prompt(undecided, describe())

    def require(self, subject: str) -> None:
        if subject not in self._verdicts:
            if self._rule(subject)[0] == "ask":
                self._pool.on_calling_thread(lambda: self.ask_about([subject]))
            else:
                self.ask_about([subject])
        if denial := self._verdicts[subject]:
            raise WebError(denial.code, denial.cause, denial.fix)

    def _rule(self, subject: str) -> tuple[str, str]:
        if subject == SEARCH:
            return self._settings["permissions.search"], "permissions.search"
        for rule in ("deny", "allow"):
            setting = f"permissions.{rule}_hosts"
            if any(is_on_domain(subject, domain) for domain in self._settings[setting]):
                return rule, setting
        return self._settings["permissions.fetch"], "permissions.fetch"

    def _revision(self, subject: str) -> object:
        """A grant lasts until its rules are edited, so a denial ends it even if that is undone."""
        rules = ("search",) if subject == SEARCH else ("fetch", "deny_hosts")
        return self._home.settings_files.revision(*(f"permissions.{rule}" for rule in rules))

    def _prompt(self, subjects: list[str], action: str | None) -> None:
        searching = subjects == [SEARCH]
        action = action or ("search" if searching else f"fetch from {', '.join(subjects)}")
        typed = typed_answer(one_line(f"May webmagic {action}? {_CHOICES}") + " ")
        answer = _ANSWERS.get((typed or "").strip().lower())
        setting = "permissions.search" if searching else "permissions.fetch"
        refusal = "nobody is here to answer" if typed is None else "the answer was no"
        for subject in subjects:
            reason = f'{setting} is "ask", and {refusal}'
            self._verdicts[subject] = None if answer else _denial(subject, reason)
        if answer in ("kernel", "always"):
            self._home.granted.update(dict.fromkeys(subjects, self._revision(subjects[0])))
        if answer == "always":
            self._remember(subjects)

    def _remember(self, subjects: list[str]) -> None:
        files = self._home.settings_files
        try:
            if subjects == [SEARCH]:
                files.save({"permissions.search": "allow"})
            else:
                files.extend("permissions.allow_hosts", subjects)
        except WebError as error:
            warn(f"That is allowed for this kernel only, as it could not be saved. {error}")
        else:
            # The setting speaks for it now, so changing it back to "ask" must ask again.
            for subject in subjects:
                self._home.granted.pop(subject, None)


def _denial(subject: str, reason: str) -> WebError:
    action = "Searching" if subject == SEARCH else f"Fetching from {subject}"
    fix = "Change that in %web_settings, or with webmagic.configure."
    return WebError(Code.PERMISSION_DENIED, f"{action} is not allowed: {reason}.", fix)
