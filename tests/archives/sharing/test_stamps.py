"""Timestamps, from `openssl ts` on loopback and in replies that real authorities once gave."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from asn1crypto import tsp

import webmagic
from tests.support import needs
from tests.support.archives import (
    commit_all,
    contents,
    flip,
    git,
    hash_of,
    object_in,
    recording_of,
    rewrite_recording,
)
from tests.support.checks import PROSE, article, fails, wait_until
from tests.support.programs.tsa import Authority, openssl
from tests.support.standin import Answer, Raw, StandIn, redirect
from webmagic.archives.stamps import rfc3161

DOCS = Path(__file__).parents[3] / "docs" / "reference"

pytestmark = pytest.mark.filterwarnings("error::webmagic.WebWarning")


@pytest.fixture
def tsa(study, server, new_web, tmp_path):
    """The authority that the test home names, and trusts."""
    authority = Authority(tmp_path / "tsa")
    authority.url = server.on("/tsa", authority)
    authority.trust = {"stamp.roots": [str(authority.root)]}
    new_web(authority.trust)
    return authority


@pytest.fixture
def stamped(web, tsa):
    return web.stamp("evidence")


def only(pattern):
    (path,) = Path("evidence/stamps").glob(pattern)
    return path


def replace_reply(content):
    """Put these bytes in the reply's place, under the name that the format gives them."""
    old = only("*.tsr")
    old.unlink()
    check = hashlib.sha256(content).hexdigest()[:16]
    old.with_name(f"{old.name.partition('-')[0]}-{check}.tsr").write_bytes(content)


def record_another(web, server, path="/later", folder="evidence"):
    with web.archive(folder):
        return hash_of(web.fetch(server.on(path, article(path))))


def plain(table):
    return table._repr_mimebundle_()[0]["text/plain"]


def times(report):
    return dict(zip(report["hash"], report["stamped_at"], strict=True))


def query_for(data):
    return openssl("ts", "-query", "-sha256", "-cert", input=data)


def test_verify_gives_the_authoritys_time_for_every_hash(web, study, server, tsa):
    assert web.verify("evidence")["stamped_at"].isna().all()
    before = contents(study.folder)

    listing = web.stamp("evidence")

    said = openssl("ts", "-reply", "-in", only("*.tsr"), "-text").decode()
    moment = pd.Timestamp(re.search("Time stamp: (.*)", said)[1])
    name = f"stamps/{only('*.tsr').name}"
    assert listing.values.tolist() == [["Local TSA", moment, name]]
    assert contents(study.folder).items() > before.items()
    sent = len(server.requests)
    report = web.verify("evidence")
    assert (len(report), set(report["stamped_at"])) == (6, {moment})
    assert len(server.requests) == sent
    assert f"All stamped by {moment:%Y-%m-%d %H:%M:%S} UTC" in plain(report)
    assert f"{moment:%H:%M:%S} UTC" in report._repr_html_()
    for shown in (plain(report), plain(listing)):
        assert "not that a site served them" in shown


def test_only_the_manifests_digest_is_sent_and_it_is_audited(web, study, server, stamped):
    (request,) = server.received("/tsa")
    manifest = only("*.txt").read_bytes()
    query = tsp.TimeStampReq.load(request.body, strict=True).native
    assert query["message_imprint"]["hashed_message"] == hashlib.sha256(manifest).digest()
    assert (query["extensions"], query["cert_req"], len(request.body) < 80) == (None, True, True)
    assert request.headers["content-type"] == "application/timestamp-query"
    snapshots = sorted(map(hash_of, (study.hits, study.page, study.data)))
    assert manifest.decode().splitlines() == ["webmagic manifest 1", *snapshots]
    assert web.log().iloc[-1][["kind", "outcome"]].tolist() == ["stamp", "ok"]
    assert web.usage().loc["127.0.0.1", "sent"] == 1


def test_a_later_recording_has_no_time_until_it_is_stamped_too(web, study, server, stamped):
    first = stamped["stamped_at"][0]
    later = record_another(web, server)
    report = web.verify("evidence")
    assert pd.isna(times(report)[later])
    assert "6 stamped by" in plain(report)

    wait_until(lambda: time.time() > first.timestamp() + 1.1)
    second = web.stamp("evidence")["stamped_at"][0]

    found = times(web.verify("evidence"))
    assert (found[hash_of(study.page)], found[later]) == (first, second)
    assert first < second


def test_running_it_again_sends_nothing_even_offline_or_on_a_zip(
    web, new_web, study, server, stamped
):
    before = contents(study.folder)
    web.pack("evidence")
    assert web.stamp("evidence").equals(stamped)
    assert web.stamp("evidence.zip").equals(stamped)
    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    with pytest.warns(webmagic.WebWarning, match="under no root that you trust"):
        assert reader.stamp("evidence").empty
    assert (len(server.received("/tsa")), contents(study.folder)) == (1, before)


def test_offline_nothing_is_sent(web, server, tsa, cli, monkeypatch):
    with web.archive("evidence", offline=True), fails("WEB_NOT_RECORDED", "was not stamped"):
        web.stamp("evidence")
    assert cli("stamp", "evidence", "--offline").code == 1
    assert cli("stamp", "--archive", "evidence", "--offline").code == 1
    monkeypatch.setenv("WEBMAGIC_OFFLINE", "1")
    assert cli("stamp", "--archive", "evidence").code == 1
    assert not server.received("/tsa")


def test_the_request_goes_through_the_proxy(new_web, server, tsa, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    web = new_web(tsa.trust | {"stamp.authorities": ["http://tsa.test/tsa/"]})
    assert len(web.stamp("evidence")) == 1
    assert server.received("/tsa")[0].target == "http://tsa.test/tsa/"


def test_the_command(cli, tsa):
    done = cli("stamp", "--archive", "evidence")
    assert (done.code, "Local TSA" in done.out) == (0, True)
    assert "Added 1 stamp to evidence, on its 3 records." in done.err
    assert "No stamp was added" in cli("stamp", "evidence").err
    rows = json.loads(cli("verify", "evidence", "--format", "json").out)
    assert all(pd.Timestamp(row["stamped_at"]).year > 2025 for row in rows)
    assert (cli("stamp").code, cli("stamp", "--archive", "nowhere").code) == (2, 2)
    assert not Path("nowhere").exists()


def test_stamps_merge_in_git(web, server, tsa):
    git("init", "-b", "main", cwd="evidence")
    commit_all("evidence")
    git("-c", "core.autocrlf=true", "clone", "evidence", "theirs")
    for folder in ("evidence", "theirs"):
        web.stamp(folder)  # the same manifest on both sides
        record_another(web, server, f"/{folder}", folder)
        web.stamp(folder)
        commit_all(folder)
    git("pull", "--no-rebase", "--no-edit", "../theirs", cwd="evidence")
    report = web.verify("evidence")
    assert (len(report), set(report["status"])) == (10, {"ok", "withheld"})
    assert report["stamped_at"].notna().all()


@pytest.mark.parametrize("options", [{}, {"only_for": "paper.md"}, {"hashes_only": True}])
def test_stamps_travel_in_a_pack(web, study, stamped, options):
    Path("paper.md").write_text(hash_of(study.page), encoding="utf-8")
    listing = web.pack("evidence", **options)
    assert "1 stamp" in plain(listing)
    assert web.pack("evidence.zip", "again.zip").attrs["hash"] == listing.attrs["hash"]
    report = web.verify("paper.md", "evidence.zip")
    assert set(report["status"]) <= {"ok", "withheld"}
    assert times(report)[hash_of(study.page)] == stamped["stamped_at"][0]
    # Only its snapshot ties a body to the stamp.
    assert pd.isna(times(report)[study.page["body_hash"][0]]) == ("hashes_only" in options)


def test_a_stamp_that_lists_nothing_in_the_pack_stays_behind(web, server, stamped):
    Path("paper.md").write_text(record_another(web, server), encoding="utf-8")
    web.pack("evidence", only_for="paper.md")
    with zipfile.ZipFile("evidence.zip") as packed:
        assert not [name for name in packed.namelist() if name.startswith("stamps")]


def test_a_stamp_survives_forget_and_gives_nothing_away(web, study, server, stamped):
    with web.archive("evidence"):
        web.forget(study.data_url, yes=True)
    report = web.verify("evidence")
    assert (len(report), set(report["status"])) == (4, {"ok", "withheld"})
    assert report["stamped_at"].notna().all()
    assert study.data["body_hash"][0].encode() not in b"".join(contents(study.folder).values())
    assert web.stamp("evidence").equals(stamped)


def lie_about_the_digest(tsa, request):
    query = tsp.TimeStampReq.load(request.body)
    query["message_imprint"]["hashed_message"] = bytes(32)
    return tsa.reply_to(query.dump(force=True))


def lie_about_the_nonce(tsa, request):
    query = tsp.TimeStampReq.load(request.body)
    query["nonce"] = 7
    return tsa.reply_to(query.dump(force=True))


def leave_out_the_certificate(tsa, request):
    query = tsp.TimeStampReq.load(request.body)
    query["cert_req"] = False
    return tsa.reply_to(query.dump(force=True))


def backdated(reply):
    moment = re.search(rb"\x18\x0f(\d{4})\d{10}Z", reply)
    return reply[: moment.start(1)] + b"2001" + reply[moment.end(1) :]


FAILURES = {
    "another digest": lie_about_the_digest,
    "nonce": lie_about_the_nonce,
    "signer's certificate": leave_out_the_certificate,
    "stamp.roots": lambda tsa, request: Authority(tsa.folder / "same-name")(request),
    "its signature": lambda tsa, request: backdated(tsa.reply_to(request.body)),
    "refusal: Message digest": lambda tsa, it: Authority(tsa.folder / "b", digests="sha512")(it),
    "well-formed": lambda *_: "<h1>Sign in to the Wi-Fi</h1>",
    "not a well": lambda tsa, request: tsa.reply_to(request.body)[:-9],
    "HTTP 503": lambda *_: Answer(status=503),
    "redirected": lambda *_: redirect("/elsewhere"),
    "over 1,000,000": lambda *_: bytes(1_000_001),
    "/tsa: ": lambda *_: Raw(lambda connection: None),
}


@pytest.mark.parametrize("words", FAILURES)
def test_a_failing_or_lying_authority_changes_nothing(web, study, server, tsa, words):
    server.on("/tsa", lambda request: FAILURES[words](tsa, request))
    before = contents(study.folder)
    with pytest.raises(webmagic.WebError, match=r"^Nothing was stamped\. http://127") as caught:
        web.stamp("evidence")
    assert words in str(caught.value)
    assert (contents(study.folder), (study.folder / "stamps").exists()) == (before, False)
    assert web.log().iloc[-1]["outcome"] == caught.value.code
    assert not server.received("/elsewhere")


def test_an_unreachable_authority(new_web, tsa):
    with StandIn() as gone:
        address = gone.url
    with fails("WEB_PROVIDER_UNREACHABLE", address, "stamp.authorities"):
        new_web({"stamp.authorities": [address]}).stamp("evidence")


def test_one_of_several_failing_is_a_warning_and_is_asked_again(new_web, server, tsa):
    other = server.on("/other", Answer(status=500), tsa)
    web = new_web(tsa.trust | {"stamp.authorities": [other, tsa.url]})
    with pytest.warns(webmagic.WebWarning, match="/other: HTTP 500"):
        assert len(web.stamp("evidence")) == 1
    assert len(web.stamp("evidence")) == 2
    assert (len(server.received("/other")), len(server.received("/tsa"))) == (2, 1)


def test_a_full_disk_leaves_no_part_of_a_stamp(web, study, tsa, monkeypatch):
    before, replace = contents(study.folder), os.replace

    def fail_on_the_reply(source, destination):
        if str(destination).endswith(".tsr"):
            raise OSError(28, "No space left on device")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", fail_on_the_reply)
    with fails("WEB_STORE_UNWRITABLE", "No space"):
        web.stamp("evidence")
    assert (contents(study.folder), (study.folder / "stamps").exists()) == (before, False)


def test_what_cannot_be_stamped(web, new_web, study, server, tsa):
    web.pack("evidence")
    with fails("INVALID_INPUT", "is a zip"):
        web.stamp("evidence.zip")
    with web.archive("empty"), fails("INVALID_INPUT", "nothing to stamp"):
        web.stamp("empty")
    for settings, words in [
        ({"stamp.authorities": []}, "is empty"),
        ({"stamp.authorities": ["tsa.test"]}, "http(s) address"),
        ({"stamp.roots": ["absent.pem"]}, "absent.pem"),
        ({"stamp.roots": [str(tsa.folder / "signer.key")]}, "no PEM certificate"),
    ]:
        with fails("INVALID_INPUT", words):
            new_web(settings, home="other").stamp("evidence")
    flip(object_in(study.folder, hash_of(study.page)))
    with fails("WEB_STORE_DAMAGED", "altered"):
        web.stamp("evidence")
    assert not server.received("/tsa")


def add_a_hash_and_rename(tsa):
    old = only("*.txt")
    content = old.read_bytes() + b"sha256:" + b"f" * 64 + b"\n"
    old.write_bytes(content)
    for path in list(old.parent.iterdir()):
        path.rename(path.with_name(hashlib.sha256(content).hexdigest()[:16] + path.name[16:]))


EDITS = {
    "a byte of the reply": lambda tsa: flip(only("*.tsr"), 400),
    "a byte of the manifest": lambda tsa: flip(only("*.txt"), 40),
    "the time, renamed": lambda tsa: replace_reply(backdated(only("*.tsr").read_bytes())),
    "the manifest, renamed": add_a_hash_and_rename,
    "another's reply": lambda tsa: replace_reply(tsa.reply_to(query_for(b"other"))),
    "an empty reply": lambda tsa: replace_reply(b""),
    "the name": lambda tsa: only("*.tsr").rename(only("*.txt").with_suffix(".tsr")),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_stamp_is_altered_whoever_is_trusted(web, new_web, cli, tsa, stamped, edit):
    EDITS[edit](tsa)
    for reader in (web, new_web(home="stranger")):
        report = reader.verify("evidence")
        assert (report["status"][0], "stamps" in report["where"][0]) == ("altered", True)
        assert set(report["status"][1:]) == {"ok", "withheld"}
        assert report["stamped_at"].isna().all()
    assert cli("verify", "evidence").code == 1
    with fails("WEB_STORE_DAMAGED", "stamps"):
        web.pack("evidence")
    with web.archive("evidence", offline=True):
        assert len(web.search("heat pump"))


def test_stamping_beside_a_damaged_stamp_says_so(web, stamped):
    flip(only("*.tsr"), 400)
    with pytest.warns(webmagic.WebWarning, match="has been altered"):
        assert len(web.stamp("evidence")) == 1
    assert web.verify("evidence")["stamped_at"].count() == 6


def test_a_link_in_the_folders_place_is_neither_followed_nor_removed(web, study, tsa, tmp_path):
    (study.folder / "stamps").symlink_to(tmp_path / "elsewhere")
    with pytest.warns(webmagic.WebWarning), fails("WEB_STORE_DAMAGED", "symbolic link"):
        web.stamp("evidence")
    assert ((study.folder / "stamps").is_symlink(), Path("elsewhere").exists()) == (True, False)


def test_a_withheld_recording_cannot_lend_its_time_to_another_body(web, study, stamped):
    digest = f"sha256:{hashlib.sha256(b'forged').hexdigest()}"
    object_in(study.folder, digest).parent.mkdir(exist_ok=True)
    object_in(study.folder, digest).write_bytes(b"forged")
    page = hash_of(study.page)
    object_in(study.folder, page).unlink()
    rewrite_recording(recording_of(study.folder, page), bodies=[digest], withheld=[page])
    assert pd.isna(times(web.verify("evidence"))[digest])


def test_the_time_shows_beside_checked_quotations(web, study, stamped):
    Path("paper.md").write_text(f'"{PROSE}" ({hash_of(study.page)})', encoding="utf-8")
    report = web.verify("paper.md", "evidence", quotes=True)
    assert (report["stamped_at"].count(), report["status"].iloc[-1]) == (6, "exact")
    assert "All stamped by" in plain(report)


def test_no_changed_byte_of_a_reply_crashes_or_moves_its_time(tsa):
    reply = tsa.reply_to(query_for(b"manifest"))
    roots = rfc3161.trusted_roots([str(tsa.root)], Path())
    moment, refused = rfc3161.Token(reply).time, 0
    for place in range(0, len(reply), 3):
        changed = bytearray(reply)
        changed[place] ^= 1 << place % 8
        try:
            token = rfc3161.Token(bytes(changed))
        except rfc3161.BadReply:
            refused += 1
        else:
            token.is_trusted(roots)
            assert (token.time, token.is_of(b"manifest")) == (moment, True)
    assert refused > 100


@pytest.mark.parametrize("pattern", ["*.txt", "*.tsr"])
def test_half_a_stamp_is_missing(web, stamped, pattern):
    only(pattern).unlink()
    assert web.verify("evidence")["status"][0] == "missing"
    web.stamp("evidence")
    assert web.verify("evidence")["stamped_at"].notna().all()


def test_a_damaged_record_has_no_time(web, study, stamped):
    flip(object_in(study.folder, study.page["body_hash"][0]))
    report = web.verify("evidence")
    assert report["stamped_at"].isna().tolist() == (report["status"] == "altered").tolist()


def test_trust_never_comes_from_the_archive(new_web, study, tsa, stamped, monkeypatch):
    for place in ("root.pem", "stamps/root.pem"):
        shutil.copy(tsa.root, study.folder / place)
    monkeypatch.chdir(study.folder)
    monkeypatch.setenv("SSL_CERT_FILE", str(tsa.root))  # nor from the roots for HTTPS
    report = new_web(home="reader").verify(".")
    assert set(report["status"]) == {"ok", "withheld"}
    assert report["stamped_at"].isna().all()
    assert "Ignored 1 stamp signed as Local TSA" in plain(report)
    with pytest.warns(webmagic.WebWarning, match="Only the roots that ship"):
        report = new_web({"stamp.roots": ["root.pem"]}, home="reader").verify(".")
    assert report["stamped_at"].isna().all()


def test_a_later_format_of_manifest_is_no_damage(web, study, stamped):
    content = b"webmagic manifest 2\nsomething new\n"
    stem = hashlib.sha256(content).hexdigest()[:16]
    (study.folder / "stamps" / f"{stem}.txt").write_bytes(content)
    (study.folder / "stamps" / f"{stem}.new.tsr").write_bytes(b"new")
    report = web.verify("evidence")
    assert (report["status"][0], report["stamped_at"].count()) == ("unchecked", 6)
    with pytest.warns(webmagic.WebWarning, match="Left out a stamp"):
        web.pack("evidence")


def test_the_format_pages_steps_check_a_stamp_with_openssl(study, tsa, stamped, tmp_path):
    section = (DOCS / "archive-format.md").read_text(encoding="utf-8").split("\n## Stamps\n")[1]
    check, find = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[:2]

    def run(script, roots=tsa.root, cited=""):
        variables = os.environ | {"roots": str(roots), "cited": cited}
        command = [needs.program("sh"), "-c", script]
        return subprocess.run(
            command, cwd=study.folder, env=variables, capture_output=True, encoding="utf-8"
        )

    done = run(check)
    assert (done.returncode, "Verification: OK" in done.stdout) == (0, True), done.stderr
    assert f"{stamped['stamped_at'][0]:%H:%M:%S %Y} GMT" in done.stdout
    assert run(find, cited=hash_of(study.page)).stdout == f"stamps/{only('*.txt').name}\n"
    assert run(check, Authority(tmp_path / "other").root).returncode == 1
    flip(only("*.txt"), 40)
    assert run(check).returncode == 1


@pytest.mark.parametrize(
    ("name", "moment", "signer", "is_trusted"),
    [
        ("digicert", "2025-03-24 11:17:47Z", "DigiCert Timestamp 2024", True),
        ("freetsa", "2024-04-09 05:29:39Z", "www.freetsa.org", False),
        # Its root has the name of the one that we ship, and another key.
        ("sigstore-staging", "2025-05-09 11:58:55Z", "sigstore-tsa", False),
    ],
)
def test_real_replies(name, moment, signer, is_trusted):
    reply = needs.shared("timestamps", f"{name}.tsr").read_bytes()
    token = rfc3161.Token(reply)
    assert (token.time, token.signer) == (pd.Timestamp(moment), signer)
    assert token.is_trusted(rfc3161.trusted_roots([], Path())) == is_trusted
    with pytest.raises(rfc3161.BadReply, match="signature"):
        rfc3161.Token(backdated(reply))


def test_the_manual_gives_each_shipped_roots_fingerprint():
    manual = (DOCS / "timestamps-and-warc.md").read_text(encoding="utf-8")
    roots = rfc3161.trusted_roots([], Path())
    shipped = {root.fingerprint(rfc3161.hashes.SHA256()).hex() for root in roots}
    assert set(re.findall(r"`([0-9a-f]{64})`", manual)) == shipped


def test_a_sync_tools_copy_of_a_stamp_is_no_fault(study, web, stamped):
    packed = web.pack("evidence").attrs["hash"]
    (reply, *_) = study.folder.glob("stamps/*.tsr")
    reply.with_stem(f"{reply.stem} 2").write_bytes(reply.read_bytes())
    assert set(web.verify("evidence")["status"]) == {"ok", "withheld"}
    assert web.pack("evidence").attrs["hash"] == packed
