"""The clock of clock.h, as the player sees it."""
import contextlib
import mmap
import pathlib
import struct
import subprocess
import time
from collections.abc import Iterator

from controller import PROGRAMS, require

SKIPPED = struct.Struct("q")


class Clock:
    def __init__(self, path: pathlib.Path) -> None:
        path.write_bytes(SKIPPED.pack(0))
        path.chmod(0o666)  # from 23.11 slurmctld starts itself again as SlurmUser
        with path.open("r+b") as file:
            self.shared = mmap.mmap(file.fileno(), SKIPPED.size)
        self.path = path
        # For the processes that are to follow it. Python and munged need not.
        self.environment = {"REPLAY_CLOCK": str(path), "LD_PRELOAD": "/usr/lib/replay_clock_preload.so"}

    def now(self) -> float:
        return time.time() + SKIPPED.unpack_from(self.shared)[0] / 1e9

    @contextlib.contextmanager
    def skipping(self, speed: float) -> Iterator[None]:
        """Meanwhile, a sleep in Python would let the clock run away, since the keeper would not know its end."""
        keeper = subprocess.Popen([PROGRAMS / "replay_clock_keeper", str(speed)], env={"REPLAY_CLOCK": str(self.path)})
        try:
            yield
            require(keeper.poll() is None, "the clock's keeper has ended")
        finally:
            keeper.kill()
            keeper.wait()
