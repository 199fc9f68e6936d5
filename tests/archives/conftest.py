import os

import pytest

from tests.support.kernel import Kernel

START_AFRESH = """
import os, urllib.request, webmagic
webmagic.archive(None)
get_ipython().run_line_magic("unload_ext", "webmagic")
os.environ.clear()
os.environ.update({variables!r})
os.chdir({folder!r})
get_ipython().starting_dir = {folder!r}  # which is taken for the notebook's folder
urllib.request.install_opener(None)
get_ipython().run_line_magic("load_ext", "webmagic")
get_ipython().reset()
"""


@pytest.fixture(scope="session")
def running_kernel(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:  # it starts before any test has its own folders
        for name in ("WEBMAGIC_HOME", "IPYTHONDIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("kernel")))
        patch.chdir(tmp_path_factory.mktemp("kernel"))
        started = Kernel()
    with started:
        yield started


@pytest.fixture
def kernel(running_kernel, web, tmp_path):
    """One kernel serves these tests in turn, each with its own folder, home and names."""
    running_kernel.run(START_AFRESH.format(variables=dict(os.environ), folder=str(tmp_path)))
    yield running_kernel
    running_kernel.run("__import__('webmagic').archive(None)")
