"""The folders of one home."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from webmagic.storage.atomic_files import StrPath


class Folders(NamedTuple):
    config: Path  # config.toml, state.json and the vault
    store: Path
    keys: Path  # the master key, apart from the vault so that one copied folder gives nothing away

    @classmethod
    def of(cls, home: StrPath | None) -> Folders:
        if home:
            top = Path(home).expanduser().absolute()
            return cls(top, top / "store", top / "keys")
        from platformdirs import PlatformDirs

        user = PlatformDirs("webmagic", appauthor=False)
        return cls(
            user.user_config_path, user.user_data_path / "store", user.user_state_path / "keys"
        )


def file_version(path: Path) -> tuple[int, int, int]:
    """Return what changes when a file does: its time in ns, size and inode; zeros if it is gone."""
    try:
        found = path.stat()
    except OSError:
        return 0, 0, 0
    return found.st_mtime_ns, found.st_size, found.st_ino
