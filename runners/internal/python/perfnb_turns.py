"""A clock that stands still in the other arms' turns. It speaks the protocol of perfnb's package lockstep."""

from __future__ import annotations

import os
import struct
import time

_ALIGN, _LOST, _FINISH, _REFUSE = 1, 2, 3, 4
# No other arm's turn is as short as this, in nanoseconds.
_SHORTEST = 300_000


class Turns:
    """A process's seat in a round. Without one, the clock is the usual one."""

    def __init__(self) -> None:
        seat = os.environ.pop("PERFNB_SEAT", "")
        self.seated = bool(seat)
        self._read = False
        self._last = self._lost = 0
        if seat:
            self._ask = os.open(seat + "/ask", os.O_WRONLY)
            self._answer = os.open(seat + "/answer", os.O_RDONLY)

    def _request(self, kind: int, a: int = 0, b: int = 0) -> int:
        os.write(self._ask, struct.pack("<qqq", kind, a, b))
        return int(struct.unpack("<q", os.read(self._answer, 8))[0])

    def align(self) -> None:
        """Waits until every arm has come as far. The first call begins the turns."""
        if self.seated:
            self._request(_ALIGN, os.getpid())
            self._last = time.monotonic_ns()

    def clock(self) -> float:
        """Returns seconds of the process's own time."""
        if not self.seated:
            return time.perf_counter()
        self._read, now = True, time.monotonic_ns()
        if now - self._last > _SHORTEST:
            self._lost += self._request(_LOST, self._last, now)
            asked = time.monotonic_ns()
            self._lost, now = self._lost + asked - now, asked
        self._last = now
        return (now - self._lost) / 1e9

    def finish(self) -> None:
        """Ends the turns. They do not count if the benchmark used a timer of its own."""
        if self.seated:
            self._request(_FINISH if self._read else _REFUSE)
        self.seated = False
