"""Numbering the repeats of a request within a cell, so that each replays its own answer."""

from __future__ import annotations

import heapq
import itertools
import os
import threading
from collections import defaultdict
from typing import NamedTuple

from webmagic.broker import notebook_state
from webmagic.request.identity import Identity

_locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)  # a fork may copy a held one


class _Numbers:
    def __init__(self) -> None:
        self.returned: list[int] = []
        self._fresh = itertools.count(1)

    def take(self) -> int:
        return heapq.heappop(self.returned) if self.returned else next(self._fresh)


class Turn(NamedTuple):
    number: int  # among all the requests that ask the same
    own_number: int  # among those with its key
    sources: tuple[_Numbers, _Numbers]

    def give_back(self) -> None:
        """Nothing was recorded under its number, so a retry takes that, and leaves no gap."""
        heapq.heappush(self.sources[0].returned, self.number)
        heapq.heappush(self.sources[1].returned, self.own_number)


class Turns:
    """Lasts while an archive is open. Threads share it. A script is one cell."""

    def __init__(self) -> None:
        self._cell = notebook_state.cell
        self._numbers: defaultdict[object, _Numbers] = defaultdict(_Numbers)

    def take(self, identity: Identity) -> Turn:
        name, credential = identity.name, identity.credential
        with _locks[os.getpid()]:
            if self._cell != notebook_state.cell:
                self._cell, self._numbers = notebook_state.cell, defaultdict(_Numbers)
            of_all, of_key = self._numbers[name], self._numbers[name, credential]
            return Turn(of_all.take(), of_key.take(), (of_all, of_key))
