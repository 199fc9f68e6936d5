"""What a folder of objects holds, and which of them can go without breaking the rest."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from webmagic.errors import Code, WebError, warn
from webmagic.frames.noted_table import NotedTable, size
from webmagic.storage.atomic_files import read_file, unwritable
from webmagic.storage.objects import Objects, object_name
from webmagic.storage.recording import subject_key
from webmagic.storage.snapshot_codec import OPENING, read_snapshot
from webmagic.storage.store import Store
from webmagic.text import count, one_line
from webmagic.text.hashes import HASH
from webmagic.text.option_names import spell


class Removal(NamedTuple):
    """One step of a plan. Making the plan deletes nothing."""

    what: str
    about: str
    path: str
    size: int
    carry_out: Callable[[], None]


class Item(NamedTuple):
    size: int
    modified: float
    bodies: Sequence[str] = ()
    # The rest is known only for an intact snapshot.
    subject_key: str = ""
    about: str = ""
    provider: str = ""
    age: float = 0


def take_inventory(objects: Objects) -> dict[str, Item]:
    items = {}
    for digest in objects.hashes():
        # Not `objects.open`, which would hash every large body just to tell what it is.
        if file := objects.tree.open(object_name(digest)):
            with file:
                status = os.fstat(file.fileno())
                items[digest] = Item(status.st_size, status.st_mtime)
                if file.read(len(OPENING)) == OPENING:
                    items[digest] = _described(objects, digest, items[digest])
    return items


def _described(objects: Objects, digest: str, item: Item) -> Item:
    try:
        snapshot = read_snapshot(objects, digest)
    except WebError as error:
        warn(f"{error.cause} While it stays, so does whatever it mentions.")
        content = read_file(objects.where(digest)) or b""
        return item._replace(bodies=HASH.findall(content.decode("latin-1")))
    return item._replace(
        bodies=snapshot.bodies,
        subject_key=subject_key(snapshot.kind, snapshot.subject),
        about=f"{snapshot.kind} {snapshot.subject}",
        provider=snapshot.provider or "",
        age=snapshot.age,
    )


def object_removals(
    objects: Objects, items: dict[str, Item], unwanted: Iterable[str], spared: Iterable[str] = ()
) -> dict[str, Removal]:
    """Plan to remove the unwanted, but for the spared and the bodies of whatever stays.

    Snapshots go first, so that an interruption never leaves one without its body.
    """
    going = set(unwanted).intersection(items).difference(spared)
    going -= {body for digest, item in items.items() if digest not in going for body in item.bodies}
    owners = {body: items[digest].about for digest in going for body in items[digest].bodies}
    return {
        digest: Removal(
            "snapshot" if item.about else "body",
            item.about or owners.get(digest, ""),
            objects.where(digest),
            item.size,
            partial(_remove_unless_reused, objects.where(digest), item.modified),
        )
        for digest, item in sorted(items.items(), key=lambda pair: not pair[1].about)
        if digest in going
    }


def ref_removals(store: Store, going: dict[str, Removal]) -> Iterator[Removal]:
    for path in sorted((store.root / "refs").glob("*/*")):
        digest = (read_file(path) or b"").decode("latin-1")
        if digest in going and going[digest].what == "snapshot":
            yield file_removal("cache entry", going[digest].about, os.fspath(path))


def file_removal(what: str, about: str, path: str) -> Removal:
    remove = partial(Path(path).unlink, missing_ok=True)
    return Removal(what, about, path, os.lstat(path).st_size, remove)


def report(plan: Collection[Removal], *, yes: bool, afterwards: Sequence[str] = ()) -> pd.DataFrame:
    """List the plan, and with `yes` carry it out."""
    amount = f"{count(len(plan), 'item')}, {size(sum(one.size for one in plan))}"
    if not plan:
        notes = ["There is nothing to remove."]
    elif yes:
        _carry_out(plan)
        notes = [f"Removed {amount}.", *afterwards]
    else:
        notes = [
            f"Would remove {amount}. Nothing was deleted: add {spell('yes', True)} to go ahead."
        ]
    rows = [(one.what, one_line(one.about, 80), one.size, one.path) for one in plan]
    return NotedTable.of(rows, ["what", "about", "bytes", "path"], *notes)


def _carry_out(plan: Collection[Removal]) -> None:
    for removal in plan:
        try:
            removal.carry_out()
        except OSError as error:
            failure = unwritable(removal.path, error)
            fix = "Fix its permissions, and run it again to finish."
            raise WebError(Code.STORE_UNWRITABLE, failure.cause, fix) from None


def _remove_unless_reused(path: str, modified: float) -> None:
    # A kernel that stores the same bytes again touches the file, and counts on it staying.
    with contextlib.suppress(FileNotFoundError):
        if os.lstat(path).st_mtime == modified:
            os.unlink(path)
