"""Real `curvtool` processes to kill, starve and race, forked from one that is already warm.

A process arranges its own misfortune before it runs the command, so that the moment is repeatable.
"""

import multiprocessing
import os
import resource
import signal
import socket
import sys
import tempfile
import threading
import time
from contextlib import chdir, contextmanager
from itertools import count
from pathlib import Path

from curvtool.cli.main import main
from curvtool.engine.loop import StepLoop
from curvtool.pipeline import execute

PATIENCE = 300
KILLED = -signal.SIGKILL
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["pytest", "tests.processes", "tests.warm"])


class Command:
    """`curvtool *arguments`, started at once. `mishap` is a function here with its arguments."""

    def __init__(self, arguments, mishap=(), **environment):
        self._log = tempfile.NamedTemporaryFile("r", encoding="utf-8")  # noqa: SIM115
        environment = dict(os.environ, CUDA_VISIBLE_DEVICES="", **environment)
        details = [str(a) for a in arguments], mishap, environment, self._log.name
        self.process = _context.Process(target=_run, args=details, daemon=True)
        with chdir(Path(__file__).parents[1]):  # Where the server finds what it preloads.
            self.process.start()

    @property
    def output(self):
        return Path(self._log.name).read_text(encoding="utf-8")

    def wait(self):
        self.process.join(PATIENCE)
        if self.process.is_alive():
            self.process.kill()
            raise AssertionError(f"it hangs, after:\n{self.output}")
        return self.process.exitcode

    def succeed(self):
        assert self.wait() == 0, self.output
        return self.output

    def wait_to_say(self, text):
        deadline = time.monotonic() + PATIENCE
        while text not in self.output:
            assert self.process.is_alive() and time.monotonic() < deadline, self.output
            time.sleep(0.02)


def launch(arguments, ranks=1, mishap=(), victim=0, **environment):
    """The processes of one run. Nothing watches over them, as torchrun would."""
    if ranks == 1:
        return [Command(arguments, mishap, **environment)]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment |= dict(WORLD_SIZE=str(ranks), MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port))
    return [
        Command(
            [*arguments, "--launcher", "pytorch"],
            mishap if rank == victim else (),
            RANK=str(rank),
            **environment,
        )
        for rank in range(ranks)
    ]


def _run(arguments, mishap, environment, log):
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    if mishap:
        mishap[0](*mishap[1:])
    sys.exit(main(arguments))


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def _around_builds(manager):
    """Run each stage's `build` inside `manager(name)`."""
    build_step = execute._build

    def patched(step, *arguments):
        build = step.stage.build

        def managed(job):
            with manager(step.name):
                build(job)

        step.stage.build = managed
        return build_step(step, *arguments)

    execute._build = patched


def time_stages():
    @contextmanager
    def timed(name):
        started = time.monotonic()
        yield
        print(f"timed {name} {time.monotonic() - started}", flush=True)

    _around_builds(timed)


def kill_in_stage(stage, steps, seconds):
    """That long after the stage has made `steps` training steps, or else as it ends."""
    timer, run_iter, made = threading.Timer(seconds, _die), StepLoop.run_iter, count(1)

    def counted(loop, batch):
        run_iter(loop, batch)
        if next(made) == steps:
            timer.start()

    @contextmanager
    def doomed(name):
        if name == stage and steps:
            StepLoop.run_iter = counted
        elif name == stage:
            timer.start()
        yield
        if name == stage:
            _die()

    _around_builds(doomed)


def kill_at_change(folder, number):
    """Just before the process makes, renames or deletes a file in `folder` for the nth time."""
    seen = 0

    def listen(event, arguments):
        nonlocal seen
        if event == "open":
            changes = arguments[2] & os.O_CREAT and not str(arguments[0]).endswith(".lock")
        elif event in ("os.remove", "os.rmdir") and arguments[1] not in (None, -1):
            changes, arguments = True, [folder]  # Inside `rmtree`, which names files by handle.
        else:
            changes = event == "os.rename" or (event == "os.remove" and Path(arguments[0]).exists())
        if changes and str(arguments[0]).startswith(str(folder)):
            seen += 1
            if seen == number:
                _die()

    sys.addaudithook(listen)


def fill_disk(folder, number, size, fatal=False):
    """From the nth file that is written in `folder`, the system lets no file grow beyond `size`.

    With `fatal` it kills the process in the middle of the write, where it otherwise fails it.
    """
    seen = 0
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL if fatal else signal.SIG_IGN)

    def listen(event, arguments):
        nonlocal seen
        if event == "open" and arguments[2] & os.O_CREAT and str(arguments[0]).startswith(folder):
            seen += 1
            if seen == number:
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    sys.addaudithook(listen)


def pause_in_stage(stage, gate):
    """Say "paused" as the stage begins, and wait for the file `gate`."""

    @contextmanager
    def paused(name):
        if name == stage:
            print("paused", flush=True)
            while not gate.exists():
                time.sleep(0.02)
        yield

    _around_builds(paused)


def cap_memory(megabytes):
    """Beyond what the process has now. Ten seconds of computing end it too."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    limit = int(status["VmData"].split()[0]) * 1024 + megabytes * 10**6
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
