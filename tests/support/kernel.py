"""Real IPython shells and kernels, with the extension loaded."""

import json
import sys
from dataclasses import dataclass, field

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import KernelManager


@dataclass
class Cell:
    """What running a cell sent back."""

    messages: list = field(default_factory=list)

    def of(self, *kinds):
        return [message["content"] for message in self.messages if message["msg_type"] in kinds]

    @property
    def error(self):
        return next(iter(self.of("error")), None)

    @property
    def result(self):
        return self.of("execute_result")[0]["data"]

    @property
    def displays(self):
        """Those that can be seen: the cell's list of what it used may be blank."""
        bundles = [shown["data"] for shown in self.of("display_data", "update_display_data")]
        return [bundle for bundle in bundles if bundle.get("text/plain") != ""]

    @property
    def status(self):
        return self.displays[-1]["text/plain"]

    @property
    def printed(self):
        return "".join(stream["text"] for stream in self.of("stream"))


class _ThisPython(KernelSpecManager):
    def get_kernel_spec(self, name):
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        command.append("--log-level=ERROR")
        return KernelSpec(argv=command, language="python")


class Kernel:
    """A kernel in its own process. It inherits the environment as it is when started."""

    def __init__(self, load=True):
        try:
            self._launch()
        except RuntimeError:  # another process took one of its ports before it had bound them
            self.client.stop_channels()
            self._launch()
        if load:
            self.run("%load_ext webmagic")

    def _launch(self):
        self.manager = KernelManager(kernel_spec_manager=_ThisPython())
        self.manager.start_kernel()
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=120)

    def start(self, code, stdin=False):
        return self.client.execute(code, allow_stdin=stdin, stop_on_error=False)

    def finish(self, request, timeout=120, on_message=lambda message: None):
        cell = Cell()
        while True:
            message = self.client.get_iopub_msg(timeout=timeout)
            if message["parent_header"].get("msg_id") != request:
                continue
            if message["content"].get("execution_state") == "idle":
                return cell
            cell.messages.append(message)
            on_message(message)

    def run(self, code, answers=(), fails=False):
        """Run a cell, typing `answers` at its prompts. It must raise exactly if `fails`."""
        request = self.start(code, stdin=bool(answers))
        self.prompts = []
        for answer in answers:
            self.prompts.append(self.client.get_stdin_msg(timeout=60)["content"]["prompt"])
            self.client.input(answer)
        cell = self.finish(request)
        assert bool(cell.error) == fails, cell.error and "\n".join(cell.error["traceback"])
        return cell

    def value(self, expression):
        """Return the value of an expression that JSON can hold."""
        return json.loads(self.run(f"print(__import__('json').dumps({expression}))").printed)

    def complete(self, code):
        reply = self.client.complete(code, reply=True, timeout=60)["content"]
        return [code[: reply["cursor_start"]] + match for match in reply["matches"]]

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


class Shell:
    """IPython in this process: quicker than a kernel, and its values are at hand."""

    def __init__(self, ipython):
        self.ipython = ipython
        self.names = ipython.user_ns

    def run(self, *cells):
        """Run cells in turn, and return the last one's value. A cell's exception is raised."""
        for cell in cells:
            outcome = self.ipython.run_cell(cell, store_history=False)
            outcome.raise_error()
        return outcome.result
