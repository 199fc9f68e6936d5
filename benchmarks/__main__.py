"""Run the benchmarks, all or by name, and print a Markdown table: python -m benchmarks cold"""

import contextlib
import importlib
import inspect
import os
import runpy
import sys
import tempfile
from pathlib import Path

LOOPBACK_ONLY = Path(__file__).parents[1] / "tests" / "support" / "loopback_only"
PARTS = (
    "cold",
    "cached",
    "tables",
    "links",
    "pdf",
    "documents",
    "browser",
    "kernel",
    "display",
    "scale",
    "replay",
    "capture",
    "runs",
    "review",
    "duplicates",
    "quotations",
    "evidence",
    "features",
    "faults",
)


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(PARTS)}.")
    with tempfile.TemporaryDirectory() as scratch:
        # Child processes inherit these: the scratch folder, and the ban on leaving loopback.
        tempfile.tempdir = os.environ["TMPDIR"] = scratch
        os.environ["PYTHONPATH"] = str(LOOPBACK_ONLY)
        runpy.run_path(str(LOOPBACK_ONLY / "sitecustomize.py"))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        print("| Work | Result |\n|---|---|")
        with contextlib.ExitStack() as stack:
            sites = []
            for name in names or PARTS:
                measure = importlib.import_module(f"benchmarks.{name}").measure
                needs_site = len(inspect.signature(measure).parameters)
                if needs_site and not sites:  # it serves pages from ../shared/data
                    from benchmarks.site import running_site

                    sites.append(stack.enter_context(running_site()))
                for work, result in measure(*sites[:needs_site]):
                    print(f"| {work} | {result} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
