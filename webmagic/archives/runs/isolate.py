"""A script that starts a kernel in namespaces of its own, where the system allows that.

    python isolate.py SCRATCH cut|online ROOT COMMAND...

It cuts the network if asked. It also provides the large files that the clean folder links to: as an
overlay on the project's ROOT, which copies a file only if it is written, or else as plain copies.
"""

from __future__ import annotations

import ctypes
import os
import shutil
import socket
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

NETWORK_CUT, LARGE, LARGE_LIST = "network-cut", "large", "large.txt"  # within the scratch folder

# From Linux's sched.h, sockios.h and if.h.
_NEW_USER, _NEW_NETWORK, _NEW_MOUNTS = 0x10000000, 0x40000000, 0x20000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def main(scratch: Path, network: str, root: str, command: list[str]) -> None:
    if network == "cut" and _try(_cut_network):
        (scratch / NETWORK_CUT).touch()
    large = [os.fsdecode(name) for name in (scratch / LARGE_LIST).read_bytes().split(b"\0") if name]
    if large and not _try(lambda: _overlay(scratch, root, large)):
        for name in large:
            (scratch / LARGE / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(Path(root, name), scratch / LARGE / name)
    if sys.platform == "win32":  # where exec would end the process that Jupyter watches
        sys.exit(subprocess.call(command))
    os.execvp(command[0], command)


def _try(step: Callable[[], None]) -> bool:
    """Rehearse in a child. Ubuntu grants a namespace and then refuses its use, with no way back."""
    if sys.platform != "linux":
        return False
    if not (child := os.fork()):
        try:
            step()
            os._exit(0)
        finally:
            os._exit(1)
    if works := os.waitpid(child, 0)[1] == 0:
        step()
    return works


def _unshare(kind: int) -> None:
    user, group = os.getuid(), os.getgid()
    _call("unshare", _NEW_USER | kind)
    Path("/proc/self/setgroups").write_bytes(b"deny")
    Path("/proc/self/uid_map").write_bytes(b"%d %d 1" % (user, user))
    Path("/proc/self/gid_map").write_bytes(b"%d %d 1" % (group, group))


def _cut_network() -> None:
    _unshare(_NEW_NETWORK)
    with socket.socket() as handle:  # capture's proxy and Dask need loopback
        _call("ioctl", handle.fileno(), _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _overlay(scratch: Path, root: str, names: list[str]) -> None:
    _unshare(_NEW_MOUNTS)
    (layers := scratch / "layers").mkdir(exist_ok=True)
    _call("mount", b"tmpfs", bytes(layers), b"tmpfs", 0, None)
    for name in ("upper", "work"):
        (layers / name).mkdir()
    options = os.fsencode(f"lowerdir={root},upperdir={layers}/upper,workdir={layers}/work")
    _call("mount", b"overlay", bytes(scratch / LARGE), b"overlay", 0, options)
    for name in names:  # an overlay does not reach into another file system
        (scratch / LARGE / name).stat()


def _call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), function)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], sys.argv[4:])
