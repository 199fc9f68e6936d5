"""Numbering the repeats of a request within a cell, so that each replays its own answer."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from typing import NamedTuple

from webmagic.broker import notebook_state
from webmagic.request.identity import Identity

_locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)  # a fork may copy a held one


class Turn(NamedTuple):
    number: int  # among all the requests that ask the same
    own_number: int  # among those with its key
    taken: tuple[set[int], set[int]]  # the numbers of each kind that this cell has given out

    def give_back(self) -> None:
        """Nothing was recorded under its number, so a retry takes that, and leaves no gap."""
        self.taken[0].discard(self.number)
        self.taken[1].discard(self.own_number)


class Turns:
    """Lasts while an archive is open. Threads share it. A script is one cell."""

    def __init__(self) -> None:
        self._cell = notebook_state.cell
        self._taken: defaultdict[object, set[int]] = defaultdict(set)

    def take(self, identity: Identity) -> Turn:
        with _locks[os.getpid()]:
            if self._cell != notebook_state.cell:
                self._cell, self._taken = notebook_state.cell, defaultdict(set)
            taken = self._taken[identity.name], self._taken[identity.name, identity.credential]
            return Turn(_first_free(taken[0]), _first_free(taken[1]), taken)


def _first_free(taken: set[int]) -> int:
    number = len(taken) + 1
    if number in taken or max(taken, default=0) > number:  # one was given back
        number = min(set(range(1, number + 1)) - taken)
    taken.add(number)
    return number
