"""Python's own manual, from a real nginx, in a real kernel."""

import subprocess
from pathlib import Path

from tests.support.kernel import Kernel
from tests.support.needs import missing, program
from tests.support.programs.nginx import nginx

MANUAL = Path("/usr/share/doc/python3/html")


def test_50_pages_are_read_over_https_with_gzip_and_only_once(new_web, tmp_path, monkeypatch):
    if not MANUAL.exists():
        missing("Debian's python3-doc is not installed")
    new_web({"fetch.allow_networks": ["127.0.0.0/8", "::1/128"]})
    names = sorted(path.name for path in (MANUAL / "library").glob("*.html"))[:50]
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    with nginx(MANUAL, tmp_path) as site, Kernel() as kernel:
        urls = "\n".join(f"{site}/library/{name}" for name in names)
        first = kernel.run(f"%%web_fetch --to pages\n{urls}")
        second = kernel.run(f"%%web_fetch --to again\n{urls}")
        served = (tmp_path / "access.log").read_text(encoding="utf-8").splitlines()
        kernel.run(f"inventory = %web_fetch {site}/objects.inv")

        assert sorted(served) == [f"/library/{name} gzip" for name in names]
        assert "50 pages read · live" in first.status
        assert "50 pages read · cached" in second.status
        assert kernel.value("pages.equals(again)")
        assert kernel.value("pages['title'].nunique()") == 50
        assert "Base16, Base32" in kernel.value(f"pages['text'][{names.index('base64.html')}]")
        summed = subprocess.check_output([program("sha256sum"), MANUAL / "objects.inv"], text=True)
        assert kernel.value("inventory['body_hash'][0]") == f"sha256:{summed.split()[0]}"
