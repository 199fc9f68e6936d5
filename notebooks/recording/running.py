"""Running a notebook's cells in a real kernel that can reach nothing but loopback."""

import copy
import os
import re
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[1]
NAMES = ("tour.ipynb", "lesson.ipynb", "review.ipynb", "analysis.ipynb")
OPENS_THE_SAMPLE = "%web_archive sample --offline"

_LOOPBACK_ONLY = NOTEBOOKS.parent / "tests" / "support" / "loopback_only"
_CODE_BLOCK = re.compile(r"```i?python\n(.*?)\n```", re.DOTALL)


def read(path):
    return nbformat.read(path, as_version=4)


def code_in(markdown_cell):
    return _CODE_BLOCK.findall(markdown_cell.source)


def with_solutions(notebook):
    """Return a copy in which the code of each folded solution is a cell that runs."""
    solved = copy.deepcopy(notebook)
    solved.cells = []
    for cell in copy.deepcopy(notebook.cells):
        solved.cells.append(cell)
        if "solution" in cell.metadata.get("tags", ()):
            solved.cells += map(nbformat.v4.new_code_cell, code_in(cell))
    return solved


def run(notebook, folder, home, *, plugins=(), **variables):
    """Run every cell in `folder`, with none of the developer's keys, proxies or settings."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().endswith(("_API_KEY", "_PROXY")) and not name.startswith("WEBMAGIC_")
    }
    environment |= {
        "WEBMAGIC_HOME": str(home),
        "IPYTHONDIR": str(home.with_name("ipython")),
        "PYTHONPATH": os.pathsep.join(map(str, [_LOOPBACK_ONLY, *plugins])),
    }
    # With no folders to look in, "python3" is this interpreter.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        notebook,
        km=manager,
        startup_timeout=180,
        timeout=180,
        shutdown_kernel="immediate",
        record_timing=False,
        extra_arguments=["--log-level=ERROR"],
        store_widget_state=False,
    )
    return client.execute(cwd=str(folder), env=environment | variables, cleanup_kc=True)
