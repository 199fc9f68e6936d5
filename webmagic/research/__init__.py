"""Lets users' pickles from 0.3.0 load, which name table classes that have since moved."""

import sys
from types import ModuleType

from webmagic.frames.table import Table, UncitedTable

_CLASSES: dict[str, dict[str, object]] = {
    "citations.bibliography": {"Bibliography": Table},
    "comparison.changes_view": {"Changes": UncitedTable},
    "reading.passages": {"Passages": Table},
    "verification.verify_view": {"Verification": UncitedTable},
    "works.dedupe": {"Works": Table},
    "works.search_log_view": {"ArchiveLog": Table, "FrameLog": Table},
}

for _path, _classes in _CLASSES.items():
    for _name in (_path.partition(".")[0], _path):
        _module = sys.modules.setdefault(f"{__name__}.{_name}", ModuleType(f"{__name__}.{_name}"))
        vars(_module).update(_classes, __path__=[])
