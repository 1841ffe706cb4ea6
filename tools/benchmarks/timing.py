"""How every benchmark takes its times, and states its results."""

import resource
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass

Work = Callable[[], object]


@dataclass(frozen=True)
class Timer:
    """`cpu` counts processor time, of all threads and child processes, in place of the clock's."""

    repeats: int = 3
    cpu: bool = False

    def now(self) -> float:
        if not self.cpu:
            return time.perf_counter()
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    def once(self, work: Work) -> float:
        """Seconds. `work` must end by reading a result, so that a GPU has finished."""
        start = self.now()
        work()
        return self.now() - start

    def medians(self, *works: Work, warm_up: int = 1) -> list[float]:
        """Seconds for each work. They take turns, so that a slow moment hits all alike.

        In its turn, a short work runs for a tenth of a second.
        """
        for work in works * warm_up:
            work()
        seconds: list[list[float]] = [[] for _ in works]
        for _ in range(self.repeats):
            for work, taken in zip(works, seconds, strict=True):
                end = self.now() + 0.1
                taken.append(self.once(work))
                while self.now() < end:
                    taken.append(self.once(work))
        return [statistics.median(taken) for taken in seconds]


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    beside: str
    result: str = ""


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{value:.3g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f} times" if ratio >= 100 else f"{ratio:.3g} times"


def compare(work: str, ours: float, peer: str, theirs: float) -> Row:
    """Two times in seconds, and their ratio."""
    ratio = (
        f"{times(theirs / ours)} as fast" if ours < theirs else f"{times(ours / theirs)} as long"
    )
    return Row(work, duration(ours), f"{peer}: {duration(theirs)}", ratio)


def markdown(rows: Iterable[Row]) -> str:
    lines = [("Work", "curvtool", "Beside", "Result"), ("---",) * 4, *map(astuple, rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
