"""Where 20 Newsgroups and the inscriptions come from, and what happens if they do not arrive."""

import hashlib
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

from pdplib import datasets, load_inscriptions, load_newsgroups, paper
from pdplib.support import downloading

OK = b"HTTP/1.1 200 OK\r\n"
PART = OK + b"Content-Length: 1000\r\n\r\nsome"
PLACES = b"coord_x\tcoord_y\n1\t2\n3\t4\n"  # stands in for the inscriptions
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
    """Have no data on disk, and let scikit-learn ask our own server for them."""
    monkeypatch.delenv("PDP_DATA", raising=False)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloading, "PATIENCE", 0.3)
    monkeypatch.setattr(datasets, "INSCRIPTIONS_SHA256", hashlib.sha256(PLACES).hexdigest())
    load_newsgroups.cache_clear()
    load_inscriptions.cache_clear()
    with ThreadingTCPServer(("127.0.0.1", 0), FaultyHandler) as server:
        server.fault = FAULTS["cut"]
        server.was_asked = False
        server.test_is_over = threading.Event()
        url = f"http://127.0.0.1:{server.server_address[1]}/"
        archive = _twenty_newsgroups.ARCHIVE._replace(url=url)
        monkeypatch.setattr(_twenty_newsgroups, "ARCHIVE", archive)
        monkeypatch.setattr(datasets, "INSCRIPTIONS_URL", url + datasets.INSCRIPTIONS_FILE)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.test_is_over.set()
        server.shutdown()
    load_newsgroups.cache_clear()
    load_inscriptions.cache_clear()


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("results", [paper.newsgroups_results, paper.inscriptions_results])
def test_a_failed_download_gives_the_stored_runs(results, fault, server):
    server.fault = FAULTS[fault]
    executor = ThreadPoolExecutor()
    call = executor.submit(results)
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


def test_the_inscriptions_are_downloaded_once(server):
    server.fault = OK + b"\r\n" + PLACES, False
    assert load_inscriptions().tolist() == [[2, 1], [4, 3]]
    load_inscriptions.cache_clear()
    server.was_asked = False
    assert len(load_inscriptions()) == 2
    assert not server.was_asked


def test_a_download_with_another_hash_is_refused(server):
    server.fault = OK + b"\r\n" + PLACES + b"5\t6\n", False
    with pytest.raises(OSError, match="checksum"):
        load_inscriptions()


def test_the_inscriptions_in_pdp_data_are_checked_and_never_replaced(server, tmp_path, monkeypatch):
    file = tmp_path / "inscriptions" / "Antoni-150-200.csv"
    file.parent.mkdir()
    monkeypatch.setenv("PDP_DATA", str(tmp_path))
    file.write_bytes(PLACES[:-4])
    with pytest.raises(ValueError, match="Antoni-150-200.csv differs"):
        paper.inscriptions_results()
    file.write_bytes(PLACES)
    assert len(load_inscriptions()) == 2
    assert not server.was_asked
