"""The documentation site. Build it with `sphinx-build -EW docs site`, which sends nothing.

The pages are plain Markdown, so that they read well in the repository. What only the site needs
is added here as they are read.
"""

import re
from pathlib import Path

from webmagic import __version__

project = "webmagic"
release = __version__
extensions = ["myst_parser"]
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
highlight_language = "text"
myst_heading_anchors = 4
smartquotes = False  # they would turn a flag's two hyphens into a dash
suppress_warnings = ["misc.highlighting_failure"]  # a cell may mix Python and magics


def with_sidebar(index):
    """Make each section of the index a group of the sidebar, with the pages that it links to."""
    index = index.replace("](../CHANGELOG.md", "](changelog.md")
    for caption, section in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", index, re.MULTILINE):
        pages = "\n".join(re.findall(r"\]\(([\w/-]+\.md)\)", section))
        index += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"
    return index


def adapt(app, name, source):
    if name == "index":
        source[0] = with_sidebar(source[0])
    elif name == "changelog":
        changelog = Path(__file__).parents[1] / "CHANGELOG.md"
        app.env.note_dependency(changelog)
        source[0] = changelog.read_text(encoding="utf-8").replace("](docs/", "](")
    else:
        source[0] = source[0].replace("../CHANGELOG.md", "changelog.md")


def setup(app):
    app.connect("source-read", adapt)
