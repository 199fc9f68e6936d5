"""What lasts from one call to the next: a home's files, and this process's connections."""

from __future__ import annotations

import sys
from functools import cached_property
from typing import TYPE_CHECKING

from webmagic.broker.runtime.concurrency import KeyedSemaphore, SingleFlight
from webmagic.config.paths import Folders
from webmagic.config.settings import SettingsFiles
from webmagic.config.vault import Vault
from webmagic.providers import registry
from webmagic.storage.store import Store

if TYPE_CHECKING:
    from webmagic.net.client import Client


class Home:
    def __init__(self, folders: Folders) -> None:
        self.folders = folders
        self.settings_files = SettingsFiles(folders.config, registry)
        self.vault = Vault(folders)
        self.store = Store(folders.store)
        self.slots = KeyedSemaphore()
        self.single_flight = SingleFlight()
        self.granted: set[str] = set()  # what the user allowed for this kernel
        self.shared_pace_back_at = 0.0  # when to try the shared pace file again, once it has failed
        self.last_turns: dict[str, float] = {}

    @cached_property
    def client(self) -> Client:
        # Cache hits and replays never pay for importing httpx.
        from webmagic.net.tls import build_ahead

        if "httpx" not in sys.modules:
            build_ahead()
        from webmagic.net.client import Client

        return Client()
