"""Things that a test needs and a fresh clone may lack. In CI a missing program is a failure."""

import os
import shutil
from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    search_path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    return shutil.which(name, path=search_path) or missing(f"{name} is not installed")


def shared(*parts):
    """Return a path in the third-party data, which is read in place.

    The data is not ours to publish, so even CI may have none of it, though never only a part.
    """
    if not SHARED_DATA.parent.exists():
        pytest.skip("../shared is not here")
    path = SHARED_DATA.joinpath(*parts)
    return path if path.exists() else missing(f"../shared/data/{'/'.join(parts)} is not here")
