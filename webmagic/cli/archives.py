from __future__ import annotations

from webmagic.cli.options import Commands


def register(commands: Commands) -> None:
    pass
