"""How a call is measured."""

import multiprocessing
import resource
import time
import warnings
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

ENOUGH_SECONDS = 0.5
MOST_REPEATS = 5


class Measurement(NamedTuple):
    seconds: float  # of CPU time, on one thread
    megabytes: float  # the peak of the process, with Python and the input
    summary: Any


def measure(call, summarise=lambda result: None):
    """Run a call in a forked process, so that the peak is its own. Compile beforehand.

    A short call is repeated, and its best time kept.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def work():
        times = []
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            while sum(times) < ENOUGH_SECONDS and len(times) < MOST_REPEATS:
                start = time.process_time()
                result = call()
                times.append(time.process_time() - start)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            sender.send(Measurement(min(times), peak, summarise(result)))

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    sender.close()
    measurement = receiver.recv()
    child.join()
    return measurement


def timed_row(job, our_call, peer=None, peer_call=None, n_turns=1):
    """Return a row of a results table. The two calls take turns, and each keeps its best time."""
    our_turns = []
    peer_turns = []
    for _ in range(n_turns):
        our_turns.append(measure(our_call))
        if peer_call:
            peer_turns.append(measure(peer_call))
    ours = min(our_turns)
    row = {"job": job, "seconds": ours.seconds, "MB": ours.megabytes, "peer": peer}
    if peer_call:
        theirs = min(peer_turns)
        row["peer seconds"] = theirs.seconds
        row["peer MB"] = theirs.megabytes
        row["ratio"] = theirs.seconds / ours.seconds
    return row
