"""What lasts from one call to the next: a home's files, and this process's connections."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from webmagic.broker.runtime.concurrency import KeyedSemaphore, SingleFlight
from webmagic.config.folders import Folders
from webmagic.config.keys import KnownSecrets
from webmagic.config.settings import SettingsFiles
from webmagic.config.vault import Vault
from webmagic.providers import registry
from webmagic.storage.store import Store

if TYPE_CHECKING:
    from webmagic.broker.fetch.robots import RobotsFile
    from webmagic.net.client import Client


class Home:
    """One for each `Web` in each process, shared by every batch and thread."""

    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.settings_files = SettingsFiles(folders.config, registry)
        self.vault = Vault(folders)
        self.known_secrets = KnownSecrets(self.vault)
        self.store = Store(folders.store)
        self.slots = KeyedSemaphore()
        self.single_flight = SingleFlight()
        self.granted: set[str] = set()  # what the user allowed for this kernel
        self.first_keys: dict[tuple[str, str], str | None] = {}  # by archive and request
        self.robots_files: dict[str, RobotsFile] = {}  # by origin
        self.last_turns: dict[str, float] = {}  # when each rate limit last let a request start
        self.retry_shared_turns_at = 0.0  # when to try their files again, once those have failed

    @cached_property
    def client(self) -> Client:
        # Cache hits and replays never pay for importing httpx.
        from webmagic.net.client import Client

        return Client()
