"""Allow, ask and deny: for searching, and for each host."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from webmagic.broker.home import Home
from webmagic.broker.workers import Workers
from webmagic.config.settings import Settings
from webmagic.errors import Code, WebError
from webmagic.urls import is_on_domain

SEARCH = ""  # stands where a host would

_CHOICES = "[o]nce, for this [k]ernel, [a]lways, or [n]o: "
_ANSWERS = {"o": "once", "y": "once", "yes": "once", "k": "kernel", "a": "always"}


class Permissions:
    """The rules for one batch, with the answers given during it."""

    def __init__(self, home: Home, settings: Settings, workers: Workers) -> None:
        self._home = home
        self._settings = settings
        self._workers = workers
        self._verdicts: dict[str, WebError | None] = {}

    def ask_about(self, subjects: Iterable[str]) -> None:
        """Settle these hosts, or SEARCH, with at most one prompt."""
        undecided = []
        for subject in dict.fromkeys(subjects):
            if subject not in self._verdicts:
                rule, setting = self._rule(subject)
                if rule == "ask" and subject not in self._home.granted:
                    undecided.append(subject)
                elif rule == "deny":
                    self._verdicts[subject] = _denial(subject, f"{setting} forbids it")
                else:
                    self._verdicts[subject] = None
        if undecided:
            self._prompt(undecided)

    def require(self, subject: str) -> None:
        if subject not in self._verdicts:
            if self._rule(subject)[0] == "ask":
                self._workers.on_calling_thread(lambda: self.ask_about([subject]))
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

    def _prompt(self, subjects: list[str]) -> None:
        searching = subjects == [SEARCH]
        action = "send these searches" if searching else f"fetch from {', '.join(subjects)}"
        answer = _input(f"May webmagic {action}? {_CHOICES}")
        setting = "permissions.search" if searching else "permissions.fetch"
        reason = None
        if answer is None:
            reason = f'{setting} is "ask", and nobody is here to answer'
        elif answer not in ("once", "kernel", "always"):
            reason = f'{setting} is "ask", and the answer was no'
        elif answer != "once":
            self._home.granted.update(subjects)
        if answer == "always":
            files = self._home.settings_files
            hosts = [*files.load()["permissions.allow_hosts"], *subjects]
            files.save({setting: "allow"} if searching else {"permissions.allow_hosts": hosts})
        for subject in subjects:
            self._verdicts[subject] = _denial(subject, reason) if reason else None


def _input(prompt: str) -> str | None:
    in_shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    # A script's piped input is its data, not an answer.
    if not (in_shell or (sys.stdin and sys.stdin.isatty())):
        return None
    try:
        answer = input(prompt).strip().lower()
    except (EOFError, OSError, NotImplementedError):  # the last is what nbconvert's kernel raises
        return None
    return _ANSWERS.get(answer, answer)


def _denial(subject: str, reason: str) -> WebError:
    action = "Searching" if subject == SEARCH else f"Fetching from {subject}"
    fix = "Change that in %web_settings, or with webmagic.configure."
    return WebError(Code.PERMISSION_DENIED, f"{action} is not allowed: {reason}.", fix)
