"""`dfst download`, against a loopback server that holds small sets in their original forms."""

import gzip
import io
import json
import re
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from unittest import mock

import numpy as np
import pytest

from dfst_studies.serrm import download
from dfst_studies.serrm.arc.data import read_set
from dfst_studies.serrm.download import ORIGINS, contents_digest
from dfst_studies.serrm.maze.data import maze_hard
from dfst_studies.serrm.sudoku.data import PUBLIC, public

PAIR = {"input": [[1]], "output": [[2]]}


def easy(side):
    """A full grid, less its diagonal."""
    box, (rows, columns) = int(side**0.5), np.indices((side, side))
    return ((rows * box + rows // box + columns) % side + 1) * (rows != columns)


def spelt(side, blank):
    return "".join(f"{blank}123456789ABCDEFG"[value] for value in easy(side).flat)


def lloyd_archive():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for side in (16, 25):
            several = easy(side) * (easy(side) > 2)  # its ones and twos can trade places
            for label, grid in {"60_1": easy(side), "60_2": several, "5_0": easy(side)}.items():
                rows = ("".join(f"{value or -1}\t" for value in row.tolist()) for row in grid)
                text = "\r\n".join([str(int(side**0.5)), "1", *rows, ""]).encode()
                member = tarfile.TarInfo(f"acs/instances/general/inst{side}x{side}_{label}.txt")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text))
    return data.getvalue()


def original(path):
    if path.endswith(".tar.gz"):
        return lloyd_archive()
    if path.endswith(".npy"):
        np.save(data := io.BytesIO(), np.array([[3, 5 if "labels" in path else 2, 1, 4]], np.uint8))
        return data.getvalue()
    if path.endswith(".json"):
        task = {"train": [PAIR], "test": [{"input": [[1]]}]} if "challenges" in path else [[[2]]]
        return json.dumps({"t": task}, indent=4).encode()
    if path.endswith(".csv"):
        return f"Puzzle\r\n{spelt(4 if '4x4' in path else 16, 0)}\r\n".encode()
    return ("# From a forum\n#\n" + f"{spelt(9, '.')}\n" * 21).encode()


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            fault = server.fault if len(server.asked) > 1 else None
            body = b"<html>Sign in</html>" if fault == "page" else original(self.path)
            self.send_response(404 if fault == "gone" else 200)
            self.send_header("Content-Length", str(len(body) + (fault == "cut")))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault = [], None
        server.address = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def trusted(monkeypatch):
    """Let the server's small sets pass for the measured ones."""
    monkeypatch.setattr(download, "MEASURED", dict.fromkeys(ORIGINS, mock.ANY))


def test_a_set_with_another_digest_fails_and_leaves_nothing(dfst, site):
    done = dfst("download", "maze", "--mirror", site.address)
    assert done.status == 1 and "differs from the data behind the book" in done.err
    assert site.asked and not Path("data").exists()


def test_a_missing_package_is_named_before_anything_is_fetched(dfst, site, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysat", None)
    done = dfst("download", "--mirror", site.address)
    assert done.status == 1 and "needs pysat" in done.err and not site.asked


def test_the_studies_read_what_is_downloaded(dfst, site, trusted, monkeypatch):
    assert dfst("download", "--mirror", site.address).status == 0
    assert all(re.search(r"/(raw|archive)/[0-9a-f]{7}\b", path) for path in site.asked)  # pinned
    assert len(site.asked) == len(set(site.asked))
    counts = {name: len(public("data", name, 100).grids) for name in PUBLIC}
    assert (counts["9x9 top1465"], counts["9x9 17-clue"], counts["25x25 Lloyd"]) == (21, 3, 1)
    assert len(maze_hard("data", "test")[0]) == 1 and [*read_set("data", "evaluation2")] == ["t"]

    site.asked.clear()
    monkeypatch.setitem(download.MEASURED, "maze", contents_digest("maze", Path("data/maze")))
    assert dfst("download", "maze", "--mirror", site.address).status == 0 and not site.asked
    Path("data/maze", ORIGINS["maze"][0].name).write_bytes(gzip.compress(b"question,answer\n"))
    again = dfst("download", "maze", "--mirror", site.address)
    assert again.status == 1 and "move the files" in again.err


@pytest.mark.parametrize(
    ("fault", "words"),
    [("gone", "Not Found"), ("cut", "IncompleteRead"), ("page", "is not the data set")],
)
def test_a_failed_download_is_named_and_leaves_nothing(dfst, site, fault, words):
    site.fault = fault
    done = dfst("download", "sudoku", "--mirror", site.address)
    assert done.status == 1 and words in done.err
    assert not Path("data").exists()


@pytest.mark.parametrize("damage", ['{"a": [', '{"message": "rate limited"}'])
def test_a_damaged_file_on_disk_is_named(dfst, site, trusted, damage):
    assert dfst("download", "arc", "--mirror", site.address).status == 0
    path = next(Path("data/arc").iterdir())
    path.write_bytes(gzip.compress(damage.encode()))
    assert dfst("download", "arc", "--mirror", site.address).refused(f"{path} holds no ARC tasks")


def test_an_unknown_set(dfst, site):
    assert dfst("download", "chess", "--mirror", site.address).refused("unknown set 'chess'")
