import os
import stat

import pytest

from tests.support.checks import article


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(home):
    return stat.S_IMODE((home / "store").stat().st_mode)


@pytest.mark.parametrize("exists", [False, True], ids=["new", "existing"])
def test_a_store_is_its_owners_alone_and_an_archive_is_not(web, server, home, tmp_path, exists):
    if exists:
        (home / "store").mkdir()
    web.archive("evidence")
    web.fetch(server.on("/page", article()))
    assert mode_of(home) == 0o700
    assert stat.S_IMODE((tmp_path / "evidence").stat().st_mode) == 0o755


def test_closing_a_store_that_others_wrote_to_is_announced(web, server, home):
    (home / "store").mkdir()
    (home / "store").chmod(0o770)
    with pytest.warns(UserWarning, match=r"store\.shared"):
        web.fetch(server.on("/page", article()))
    assert mode_of(home) == 0o700


def test_a_store_can_be_shared_on_purpose(new_web, server, home):
    web = new_web({"store.shared": True})
    url = server.on("/page", article())
    web.fetch(url)
    assert mode_of(home) == 0o755
    (home / "store").chmod(0o770)
    web.fetch(url)
    assert mode_of(home) == 0o770
