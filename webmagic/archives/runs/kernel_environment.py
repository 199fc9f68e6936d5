"""The environment of a run's kernel: an empty home, and in a replay no keys."""

from __future__ import annotations

import os
import re
import site
from collections.abc import Iterable, Mapping
from pathlib import Path

from platformdirs import user_cache_path

from webmagic.config.folders import Folders
from webmagic.text.credentials import is_secret_name, secret_variables

_CACHE_VARIABLE = re.compile(
    r"""(?!PYTHON).*CACHE.* | XDG_\w+_HOME | (?:HF|TORCH|KERAS|GENSIM|PYSTOW)_HOME | IPYTHONDIR
    | (?:SCIKIT_LEARN|SEABORN|NLTK|STATSMODELS|MNE|NILEARN)_DATA
    | (?:TFDS|GENSIM|CARTOPY|SKIMAGE)_DATA_?DIR""",
    re.VERBOSE,
)
_READS_VARIABLE = re.compile(
    r"""(?:environ(?:\.get\(|\[)\s*["']|getenv\(\s*["']|\$\{?)([A-Z]\w+)"""
)


def secret_names_in(code: Iterable[str]) -> set[str]:
    """Return the variables that a notebook reads by a name like a secret's."""
    return {name for one in code for name in _READS_VARIABLE.findall(one) if is_secret_name(name)}


def with_empty_home(own: Mapping[str, str], scratch: Path) -> dict[str, str]:
    home, temporary = scratch / "home", scratch / "tmp"
    home.mkdir(exist_ok=True)
    temporary.mkdir()
    installed = {"PYTHONUSERBASE": site.getuserbase()}
    if (browsers := user_cache_path("ms-playwright", appauthor=False)).is_dir():
        installed["PLAYWRIGHT_BROWSERS_PATH"] = os.fspath(browsers)
    caches = [name for name, value in own.items() if _names_a_cache(name, value)]
    folders = {name: home / ".cache" / name for name in caches}
    folders |= dict.fromkeys(["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"], home)
    folders |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], temporary)
    moved = {name: os.fspath(folder) for name, folder in folders.items()}
    return {**installed, **own, **moved, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def _names_a_cache(name: str, value: str) -> bool:
    """Other variables with such names hold a size or a switch."""
    is_path = "/" in value or os.sep in value or os.path.isdir(value)
    return bool(_CACHE_VARIABLE.fullmatch(name)) and is_path and "://" not in value


def for_recording(variables: dict[str, str], scratch: Path, folders: Folders) -> dict[str, str]:
    """The user's `.netrc`, and webmagic's settings, vault and store, still apply."""
    links = {scratch / "home" / name: Path.home() / name for name in (".netrc", "_netrc")}
    ours = folders.config
    if folders != Folders.of(ours):  # they lie apart, and WEBMAGIC_HOME names only one folder
        (ours := scratch / "webmagic").mkdir()
        folders.store.mkdir(mode=0o700, parents=True, exist_ok=True)
        links |= {ours / one.name: one for one in folders.config.glob("*")}
        links |= {ours / "store": folders.store, ours / "keys": folders.keys}
    for link, target in links.items():
        if target.exists() and not link.exists():
            link.symlink_to(target, target.is_dir())
    return variables | {"WEBMAGIC_HOME": os.fspath(ours)}


def for_replay(
    variables: dict[str, str], scratch: Path, placeholders: Mapping[str, str]
) -> dict[str, str]:
    removed = {*secret_variables(), "NETRC"}
    return {
        **{name: value for name, value in variables.items() if name not in removed},
        **placeholders,
        "WEBMAGIC_HOME": os.fspath(scratch / "webmagic"),
        "WEBMAGIC_OFFLINE": "1",
        "PIP_RETRIES": "0",
    }
