"""`webmagic replay` beside plain nbclient, each a new process, on a notebook of local files."""

import os
import subprocess
import sys

import nbformat

from benchmarks.timing import medians, new_folder, shown

ROUNDS = 5
CELLS = [
    "import pandas as pd\nrain = pd.read_csv('rain.csv')",
    *(f"rain[rain['month'] == {month}].describe()" for month in range(19)),
]
PLAIN = "import nbclient, nbformat; nbclient.execute(nbformat.read('rain.ipynb', 4))"


def measure():
    folder = new_folder()
    rows = (f"{number % 19},{number * 7 % 31}\n" for number in range(10_000))
    (folder / "rain.csv").write_text("month,mm\n" + "".join(rows), encoding="utf-8")
    cells = [nbformat.v4.new_code_cell(code) for code in CELLS]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "rain.ipynb")
    variables = os.environ | {"WEBMAGIC_HOME": os.fspath(new_folder())}

    def python(*arguments):
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)

    python("-m", "webmagic", "record", "rain.ipynb", "--with", "rain.csv", "--save")
    contenders = {
        "replay": lambda: python("-m", "webmagic", "replay", "rain.ipynb"),
        "nbclient": lambda: python("-c", PLAIN),
    }
    ours, plain = medians(contenders, ROUNDS).values()
    work = f"`replay` of {len(CELLS)} cells on local files"
    yield work, f"{shown(ours)}, and {shown(plain)} with plain nbclient"
