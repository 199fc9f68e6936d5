"""Notebooks as a front end would save them, from cells that really ran in a kernel."""

import nbformat

_OUTPUTS = ("display_data", "execute_result", "stream", "error")


def run_and_save(kernel, path, *cells):
    """Run each cell's code, whether or not it raises. A cell may also be a Markdown cell."""
    saved = [
        ran(kernel, cell, number) if isinstance(cell, str) else cell
        for number, cell in enumerate(cells, 1)
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=saved), path)
    return path


def ran(kernel, code, number=1):
    messages = kernel.finish(kernel.start(code)).messages
    outputs = [nbformat.v4.output_from_msg(one) for one in messages if one["msg_type"] in _OUTPUTS]
    return nbformat.v4.new_code_cell(code, outputs=outputs, execution_count=number)


def prose(text):
    return nbformat.v4.new_markdown_cell(text)


def listed(cell):
    """Return how each answer in a cell's list was asked for, by its hash."""
    return {
        answer.split()[0]: group["asked"]
        for output in cell.outputs
        for group in output.get("metadata", {}).get("webmagic", {}).get("used", ())
        for answer in group.get("answers", ())
    }


def faults(report):
    found = report[~report["status"].isin(["ok", "withheld"])]
    return list(zip(found["status"], found["where"], strict=True))
