"""A site whose pages are React and Vue applications, for the tests and the benchmark.

Each page has four paragraphs, which arrive in a different way for each kind.
"""

import shutil
import subprocess
from pathlib import Path

from tests.support.standin import Answer

PACKAGES = ["react@19.1.0", "react-dom@19.1.0", "vue@3.5.13", "esbuild@0.25.4"]
BUNDLES = {
    **dict.fromkeys(["late", "chain", "list", "clock"], "react"),
    **dict.fromkeys(["timer", "table", "pane", "shadow", "frames"], "vue"),
}
KINDS = ["plain", *BUNDLES]
_PARTS = ["first", "second", "third", "fourth"]


def build(folder):
    """Install the frameworks in `folder`, and return the folder of the production bundles."""
    shutil.copytree(Path(__file__).parent / "apps", folder, dirs_exist_ok=True)
    npm = ["npm", "install", "--prefix", ".", "--prefer-offline", "--no-audit", "--no-fund"]
    esbuild = [Path(folder, "node_modules", ".bin", "esbuild"), "react.jsx", "vue.js", "--bundle"]
    esbuild += ["--minify", "--splitting", "--format=esm", "--jsx=automatic", "--outdir=built"]
    for command in ([*npm, "--ignore-scripts", *PACKAGES], esbuild):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return Path(folder, "built")


def paragraph(kind, name, part):
    return (
        f"The {_PARTS[part]} survey of the {kind} meadow near {name} found more orchids than in "
        "any earlier year. The wardens put this down to a wet spring, and to the later date on "
        "which the hay was cut, which let most of the plants set seed."
    )


def paragraphs(kind, name):
    return [paragraph(kind, name, part) for part in range(len(_PARTS))]


def serve(server, bundles, other_origin=""):
    """Serve /page/KIND/NAME. One frame comes from `other_origin`, which must serve this too."""

    def page(request):
        _, _, kind, name = request.path.split("/")
        start = (
            f'<!doctype html><title>Field notes</title><body data-other-origin="{other_origin}">'
        )
        if kind == "plain":
            return f"{start}<article><h1>Field notes</h1><p>" + "<p>".join(paragraphs(kind, name))
        return (
            f"{start}<noscript>You need to enable JavaScript to run this app.</noscript>"
            f'<div id="app"></div><script type="module" src="/built/{BUNDLES[kind]}.js"></script>'
        )

    def framed(request):
        _, _, kind, name, part = request.path.split("/")
        return (
            f"<!doctype html><p></p><script>fetch('/api/text?kind={kind}&name={name}&part={part}')"
            ".then(reply => reply.json())"
            ".then(({text}) => document.querySelector('p').textContent = text)</script>"
        )

    def text(request):
        asked = request.params
        said = paragraph(asked["kind"], asked["name"], int(asked["part"]))
        return Answer({"text": said}, delay=float(asked.get("delay", 0)))

    server.on("/page/", page)
    server.on("/framed/", framed)
    server.on("/api/text", text)
    server.on("/api/ping", {})
    for file in bundles.iterdir():
        script = Answer(file.read_bytes(), headers={"Content-Type": "text/javascript"})
        server.on(f"/built/{file.name}", script)
