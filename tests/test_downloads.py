"""Where 20 Newsgroups comes from, and what happens if it does not arrive."""

import pickle
import socket
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from socketserver import StreamRequestHandler, ThreadingTCPServer

import numpy as np
import pytest
from sklearn.datasets import _twenty_newsgroups
from sklearn.utils import Bunch

from pdplib import load_newsgroups, paper
from pdplib.support import downloading

OK = b"HTTP/1.1 200 OK\r\n"
PART = OK + b"Content-Length: 1000\r\n\r\nsome"
# What the server sends, and whether it then stalls or hangs up.
FAULTS = {
    "silent": (b"", True),
    "stalled": (PART, True),
    "cut": (PART, False),
    "cut in a chunk": (OK + b"Transfer-Encoding: chunked\r\n\r\nff\r\nsome", False),
    "cut with no length": (OK + b"\r\nsome", False),
    "not HTTP": (b"some", False),
}


class FaultyHandler(StreamRequestHandler):
    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.server.was_asked = True
        reply, stalls = self.server.fault
        self.wfile.write(reply)
        if stalls:
            self.server.test_is_over.wait()


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Have no corpus on disk, and let scikit-learn ask our own server for it."""
    monkeypatch.delenv("PDP_DATA", raising=False)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloading, "PATIENCE", 0.3)
    load_newsgroups.cache_clear()
    with ThreadingTCPServer(("127.0.0.1", 0), FaultyHandler) as server:
        server.fault = FAULTS["cut"]
        server.was_asked = False
        server.test_is_over = threading.Event()
        url = f"http://127.0.0.1:{server.server_address[1]}/"
        archive = _twenty_newsgroups.ARCHIVE._replace(url=url)
        monkeypatch.setattr(_twenty_newsgroups, "ARCHIVE", archive)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.test_is_over.set()
        server.shutdown()
    load_newsgroups.cache_clear()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failed_download_gives_the_stored_runs(fault, server):
    server.fault = FAULTS[fault]
    executor = ThreadPoolExecutor()
    call = executor.submit(paper.newsgroups_results)
    executor.shutdown(wait=False)
    assert call.result(timeout=30).stored.all()  # the limit turns a hang into a failure
    assert server.was_asked
    assert socket.getdefaulttimeout() is None


def test_the_corpus_is_read_from_pdp_data(server, tmp_path, monkeypatch):
    posts = Bunch(
        data=["From: Ann\nThe probe is in orbit"],
        filenames=np.array(["space/1"]),
        target=np.array([0]),
        target_names=["space"],
    )
    file = tmp_path / "scikit_learn_data" / "20news-bydate_py3.pkz"
    file.parent.mkdir()
    file.write_bytes(zlib.compress(pickle.dumps({"train": posts})))
    monkeypatch.setenv("PDP_DATA", str(tmp_path))
    assert list(load_newsgroups().words) == ["orbit", "probe"]
    assert not server.was_asked


def test_what_pdp_data_lacks_is_downloaded_elsewhere(server, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    monkeypatch.setenv("PDP_DATA", str(tmp_path / "data"))
    assert paper.newsgroups_results().stored.all()
    assert server.was_asked
    assert list((tmp_path / "data").iterdir()) == []


def test_pdp_data_must_be_a_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PDP_DATA", str(tmp_path / "mistyped"))
    with pytest.raises(ValueError, match="PDP_DATA.*mistyped"):
        paper.newsgroups_results()
