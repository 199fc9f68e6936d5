import hashlib
import json
import os
import subprocess

import nbformat

from tests.support import replies
from tests.support.checks import files_in
from tests.support.needs import program

CSV = b"year,cost\r\n2025,9400\r\n2026,8800\r\n"


def serve_search(server, *answers):
    """Have the first provider that `auto` reaches give these lists of rows in turn."""
    server.on("/searxng", *map(replies.searxng_results, answers or [replies.rows()]))
    server.on("/duckduckgo", *map(replies.duckduckgo_page, answers or [replies.rows()]))


def hash_of(frame):
    return frame["hash"].iloc[0]


def object_in(folder, digest):
    return folder / "objects" / digest[7:9] / digest[9:]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files_in(folder)}


def flip(path, place=0):
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def recording_of(folder, digest):
    paths = (folder / "requests").iterdir()
    return next(path for path in paths if json.loads(path.read_bytes())["hash"] == digest)


def rewrite_recording(path, **fields):
    """Change a recording and give it the name that docs/reference/archive-format.md prescribes."""
    data = json.loads(path.read_bytes()) | fields
    label, subject, *_ = path.name.split(".")
    check = hashlib.sha256(canonical(data)).hexdigest()[:12]
    path.unlink()
    path = path.with_name(f"{label}.{subject}.v{data['version']}-{check}.json")
    path.write_bytes(canonical(data))
    return path


def rewrite_snapshot(folder, digest, **fields):
    """Put a changed snapshot, under its true hash, in a recording's place."""
    content = canonical(json.loads(object_in(folder, digest).read_bytes()) | fields)
    forged = f"sha256:{hashlib.sha256(content).hexdigest()}"
    object_in(folder, forged).parent.mkdir(exist_ok=True)
    object_in(folder, forged).write_bytes(content)
    rewrite_recording(recording_of(folder, digest), hash=forged)


def save_notebook(path, *cells):
    """Each cell is its code, or a tuple of the code and the values that it displayed."""
    saved = []
    for cell in cells:
        code, *shown = [cell] if isinstance(cell, str) else cell
        bundles = [value._repr_mimebundle_() for value in shown]
        outputs = [
            nbformat.v4.new_output("display_data", data, metadata=metadata)
            for data, metadata in bundles
        ]
        saved.append(nbformat.v4.new_code_cell(code, outputs=outputs))
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=saved, metadata=kernel), path)
    return path


def run(*arguments, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def git(*arguments, cwd=None):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    isolated = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return run(program("git"), *identity, *arguments, cwd=cwd, **isolated)


def commit_all(folder):
    git("add", ".", cwd=folder)
    git("commit", "-m", "Record", cwd=folder)
