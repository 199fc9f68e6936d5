"""Writing and editing small notebooks."""

import subprocess

import nbformat


def write(path, *cells, **metadata):
    path.parent.mkdir(parents=True, exist_ok=True)
    made = [nbformat.v4.new_code_cell(one) if isinstance(one, str) else one for one in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=made, metadata=metadata), path)
    return path


def read(path):
    return nbformat.read(path, 4)


def edit(path, number, change):
    notebook = read(path)
    change(notebook.cells[number - 1])
    nbformat.write(notebook, path)


def statuses(table):
    return dict(zip(table["cell"], table["status"], strict=True))


def detail(table, number):
    return table.set_index("cell").loc[number, "detail"]


def said(table):
    """Return all that a terminal shows, on one line."""
    return " ".join(table._repr_mimebundle_()[0]["text/plain"].split())


def track(folder, *names):
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    subprocess.run(["git", "add", *names], cwd=folder, check=True)
