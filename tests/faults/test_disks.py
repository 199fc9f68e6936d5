"""A full or read-only disk, and files that were damaged or deleted."""

import builtins
import contextlib
import errno
import os
import shutil
import warnings

import fasteners
import pytest
from pandas.testing import assert_frame_equal

import webmagic
from tests.support import replies
from tests.support.checks import article, fails, files_in, object_path


@pytest.fixture
def page(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows()))
    return web.fetch(server.on("/page", article()))


@contextlib.contextmanager
def read_only(monkeypatch, folder):
    """Refuse writes as the system would. Mode bits would not stop root, who runs CI."""
    real_open, real_os_open = builtins.open, os.open

    def refuse(path, writing):
        if writing and str(path).startswith(str(folder)):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    def guarded_open(path, mode="r", *args, **kwargs):
        refuse(path, set(mode) & set("wa+"))
        return real_open(path, mode, *args, **kwargs)

    def guarded_os_open(path, flags, *args, **kwargs):
        refuse(path, flags & (os.O_WRONLY | os.O_RDWR))
        return real_os_open(path, flags, *args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", guarded_open)
        patch.setattr(os, "open", guarded_os_open)
        yield


def test_a_read_only_home_serves_its_cache_and_sends_nothing(web, server, page, home, monkeypatch):
    with read_only(monkeypatch, home):
        with pytest.warns(webmagic.WebWarning, match="audit"):
            assert_frame_equal(web.fetch(page["url"][0]), page)
        with fails("WEB_STORE_UNWRITABLE", "Read-only"):
            web.search("heat pump")
    assert len(server.requests) == 1


@pytest.mark.parametrize("failing_write", range(1, 9))
def test_a_disk_that_fills_at_any_step_never_gives_a_hash_that_does_not_resolve(
    web, server, page, home, monkeypatch, failing_write
):
    real_replace, calls = os.replace, []

    def replace(*paths):
        calls.append(paths)
        if len(calls) >= failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real_replace(*paths)

    url = server.on("/other", article("Other"))
    web.archive("evidence")
    with monkeypatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(os, "replace", replace)
        if failing_write > 6:  # a body, a snapshot and a ref; then the same three in the archive
            web.fetch(url)
        else:
            with fails("WEB_STORE_UNWRITABLE", "No space left"):
                web.fetch(url)

    assert not [path for path in files_in(home.parent) if path.name.startswith(".tmp")]
    row = web.fetch(url).iloc[0]
    assert web.load(row["hash"])["title"][0] == "Other"
    assert set(web.verify()["status"]) == {"ok"}


def damage(path, how):
    if how == "deleted":
        path.unlink()
    else:
        path.write_bytes(b"" if how == "emptied" else path.read_bytes()[:-1] + b"\xff")


@pytest.mark.parametrize("how", ["deleted", "emptied", "altered"])
@pytest.mark.parametrize("column", ["hash", "body_hash"])
def test_a_damaged_object_is_an_error_by_hash_and_fetched_again_by_url(
    web, server, page, home, column, how
):
    damage(object_path(home, page[column][0]), how)

    with fails("WEB_STORE_DAMAGED"):
        web.open(page["hash"][0])
    with pytest.warns(webmagic.WebWarning, match="damaged"), web.open(page["url"][0]) as body:
        assert body.read() == article().encode()
    assert len(server.requests) == 2


def test_a_cache_hit_never_names_a_body_that_is_gone(web, page, home):
    object_path(home, page["body_hash"][0]).unlink()
    with pytest.warns(webmagic.WebWarning, match="damaged"):
        web.open(web.fetch(page["url"][0])["body_hash"][0]).close()


@pytest.mark.parametrize("how", ["emptied", "altered"])
def test_a_damaged_ref_is_fetched_again(web, page, home, how):
    damage(*files_in(home / "store" / "refs"), how)
    with pytest.warns(webmagic.WebWarning, match="damaged"):
        assert web.fetch(page["url"][0])["text"][0] == page["text"][0]


def test_a_ref_that_points_at_another_request_is_not_served(web, server, page, home):
    (ref,) = files_in(home / "store" / "refs")
    ref.write_bytes(web.fetch(server.on("/other", article("Other")))["hash"][0].encode())
    with pytest.warns(webmagic.WebWarning, match="damaged"):
        assert web.fetch(page["url"][0])["title"][0] == "Heat pumps"


def test_a_damaged_audit_loses_only_the_damaged_lines(web, page, home):
    (audit,) = files_in(home / "store" / "audit")
    line = audit.read_bytes()
    audit.write_bytes(line + b"\0\0garbage\n" + line + line[:40])
    with pytest.warns(webmagic.WebWarning, match="1 damaged part"):
        assert web.usage().loc["total", "fetches"] == 2
    with pytest.warns(webmagic.WebWarning, match="1 damaged part"):
        assert len(web.log()) == 2


def test_a_store_that_is_deleted_under_a_running_kernel_starts_again(web, page, home):
    shutil.rmtree(home / "store")
    assert web.usage().loc["total"].sum() == len(web.log()) == 0
    assert web.fetch(page["url"][0])["text"][0] == page["text"][0]
    assert web.usage().loc["total", "fetches"] == 1


def test_with_damaged_state_the_cache_is_served_and_nothing_is_sent(web, server, page, home):
    web.configure({"permissions.search": "deny"})
    damage(home / "state.json", "emptied")
    with pytest.warns(webmagic.WebWarning, match="state.json is damaged"):
        assert_frame_equal(web.fetch(page["url"][0]), page)
    with fails("INVALID_INPUT", "state.json is damaged"):
        web.search("heat pump")
    assert len(server.requests) == 1


def test_damaged_pace_and_rest_files_are_passed_over(new_web, server, home):
    web = new_web({"providers.duckduckgo.min_interval_seconds": 0.01})
    server.on("/duckduckgo", replies.duckduckgo_block(), replies.duckduckgo_page(replies.rows()))
    with fails("WEB_PROVIDER_RATE_LIMITED"):
        web.search("one", provider="duckduckgo")
    for path in files_in(home / "store" / "providers"):
        path.write_bytes(b"\xff[")
    assert len(web.search("two", provider="duckduckgo")) == 3


def test_a_lock_that_another_process_holds_is_one_warning(new_web, server, page, monkeypatch):
    web = new_web({"providers.duckduckgo.min_interval_seconds": 0.01})
    monkeypatch.setattr(fasteners.InterProcessLock, "acquire", lambda *args, **kwargs: False)
    with pytest.warns(webmagic.WebWarning, match="holds its lock") as warned:
        assert len(web.search(["one", "two"])) + len(web.search("three")) == 9
    assert len(warned) == 1


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot sync a folder")
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_batch_syncs_each_object_and_then_its_folder(
    web, server, home, monkeypatch, is_interrupted
):
    synced, real_replace = [], os.replace

    def replace(source, target):
        real_replace(source, target)
        if is_interrupted and "refs" in os.fspath(target).split(os.sep):
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(KeyboardInterrupt) if is_interrupted else contextlib.nullcontext():
        web.fetch([server.on(f"/{name}", article(name)) for name in ("One", "Two")])

    objects = files_in(home / "store" / "objects")
    assert len(objects) >= 2
    for path in objects:
        assert path.parent.stat().st_ino in synced[synced.index(path.stat().st_ino) :]
    assert synced.count((home / "store" / "objects").stat().st_ino) == 1
