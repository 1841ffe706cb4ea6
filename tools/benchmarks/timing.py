"""How every benchmark takes its times, and states its results."""

import resource
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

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
    result: str
    target: str = ""
    met: bool | None = None


def duration(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 0.9995 else (seconds * 1000, "ms")
    return f"{value:.3g} {unit}"


def times(ratio: float) -> str:
    return f"{ratio:,.0f} times" if ratio >= 100 else f"{ratio:.3g} times"


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """Two times in seconds, of which ours should be the shorter by `target`."""
    cells = work, duration(ours), f"{peer}: {duration(theirs)}", f"{times(theirs / ours)} as fast"
    return Row(*cells, f"at least {target:g}", theirs / ours >= target) if target else Row(*cells)


def longer(work: str, ours: float, base: str, least: float, limit: float | None = None) -> Row:
    """Two times in seconds, of which ours may be the longer by `limit`."""
    cells = work, duration(ours), f"{base}: {duration(least)}", f"{times(ours / least)} as long"
    return Row(*cells, f"at most {limit:g}", ours / least <= limit) if limit else Row(*cells)


def markdown(rows: Iterable[Row]) -> str:
    """One table. It has columns for targets only if a row has one."""
    verdicts = {True: "met", False: "**missed**", None: ""}
    lines = [[r.work, r.ours, r.beside, r.result, r.target, verdicts[r.met]] for r in rows]
    columns = 6 if any(line[4] for line in lines) else 4
    head = ["Work", "curvtool", "Beside", "Result", "Target", ""]
    return "\n".join(f"| {' | '.join(line[:columns])} |" for line in [head, ["---"] * 6, *lines])
