"""A notebook's file: reading it, finding its kernel, and writing new outputs into it."""

from __future__ import annotations

import copy
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from webmagic.archives.runs.output_lines import source_of
from webmagic.archives.runs.recorded_run import code_cells
from webmagic.citations.manuscripts.open_document import notebook_cells, read_text
from webmagic.errors import Code, WebError
from webmagic.storage.atomic_files import StrPath, write_file


class SavedNotebook:
    def __init__(self, given: StrPath) -> None:
        if not isinstance(given, str | os.PathLike) or Path(given).suffix.lower() != ".ipynb":
            cause = f"{given} is not a notebook."
            raise WebError(Code.INVALID_INPUT, cause, "Give the path of an .ipynb file.")
        path = Path(given).expanduser()
        self.path = path.parent.resolve() / path.name
        self._text = read_text(path, errors="strict")
        with notebook_cells(path, self._text) as cells:
            self.cells = code_cells([cell for _, _, cell in cells])
            self.code = [source_of(cell) for cell in self.cells.values()]
            self.has_outputs = any(
                [output["output_type"] for output in cell["outputs"]]
                for cell in self.cells.values()
            )
            self._kernel = json.loads(self._text).get("metadata", {}).get("kernelspec", {})
            self.kernel_name = str(self._kernel.get("name") or "python3")

    def kernel_spec(self) -> Any:
        from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

        specs, language = KernelSpecManager(), self._kernel.get("language") or "python"
        try:
            spec = specs.get_kernel_spec(self.kernel_name)
        except NoSuchKernel:
            spec = None
        if (language := str(spec.language if spec else language)).lower() != "python":
            cause = f"The kernel of {self.path.name}, {self.kernel_name}, is for {language}."
            raise WebError(Code.INVALID_INPUT, cause, "Only Python notebooks can be run.")
        if spec is None:
            cause = f"The kernel of {self.path.name}, {self.kernel_name}, is not installed."
            known = ", ".join(sorted(specs.find_kernel_specs()))
            fix = f"Install it, or choose one of these in Jupyter and save: {known}."
            raise WebError(Code.INVALID_INPUT, cause, fix)
        return spec

    def save(self, ran: Mapping[int, Any]) -> None:
        """Replace the outputs and counts of the cells that ran, and keep the file's own layout."""
        import nbformat
        from nbformat.v4.rwbase import split_lines

        if read_text(self.path, errors="strict") != self._text:
            cause = f"{self.path.name} was changed during the run, so the outputs were not saved."
            raise WebError(Code.INVALID_INPUT, cause, "Its archive is recorded. Run this again.")
        whole = json.loads(self._text)
        for number, cell in ran.items():
            split_lines(node := nbformat.from_dict({"cells": [copy.deepcopy(cell)]}))
            outputs = json.loads(json.dumps(node.cells[0].outputs, sort_keys=True))
            whole["cells"][number - 1].update(outputs=outputs, execution_count=cell.execution_count)
        indent = re.match(r"\{\n([ \t]+)", self._text)
        text = json.dumps(whole, indent=indent[1] if indent else None, ensure_ascii=False)
        text += "\n" * self._text.endswith("\n")
        file = self.path.resolve()
        text = text.replace("\n", "\r\n") if b"\r\n" in file.read_bytes() else text
        content = text.encode(errors="backslashreplace")
        write_file(file, content, mode=file.stat().st_mode & 0o777)
