"""A script: what needs two ranks, started as Slurm starts them."""

import os
import socket
import sys
from pathlib import Path

import torch
import torch.multiprocessing
from mmengine.dist import get_rank

import curvtool
import curvtool.baselines
from curvtool.engine.norms import share_batch_norms
from curvtool.engine.ranks import launched
from curvtool.networks.patchgan import PatchDiscriminator
from curvtool.pipeline.config import BASES
from curvtool.pipeline.stages import training
from tests.baselines.runs import TINY
from tests.toy import FAST, PAPER

BASELINES = ("gated_crf", "ustm", "scribble2label", "dbdm", "tree_energy", "trinet", "dast")


def penalty_gradients(critic, images):
    logits = critic(images.requires_grad_())[0]
    (slope,) = torch.autograd.grad(logits.sum(), images, create_graph=True)
    (slope.square().sum() + logits.square().sum()).backward()
    return torch.cat([weight.grad.flatten() for weight in critic.parameters()])


def check_shared_normalisation():
    images = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    whole, part = (torch.manual_seed(0) and PatchDiscriminator(3, 4) for _ in range(2))
    share_batch_norms(part)
    ours = penalty_gradients(part, images[get_rank()][None].clone())
    torch.distributed.all_reduce(ours)
    torch.testing.assert_close(ours, penalty_gradients(whole, images), rtol=1e-3, atol=1e-3)
    torch.testing.assert_close(part.state_dict(), whole.state_dict())


def _rank(rank, folder):
    os.environ |= dict(SLURM_PROCID=str(rank), SLURM_LOCALID=str(rank))
    training.PROBED_STEPS = 1
    with launched("slurm"):
        check_shared_normalisation()
        for name in BASELINES:
            curvtool.train(f"drive/{name}", folder / name, TINY, test=False)
        for kind in ("ContrastiveTranslator", "CycleTranslator"):
            settings = PAPER | {"translator.model.type": kind}
            curvtool.train("drive/yolo_coarse", folder / kind, settings, test=False)
        curvtool.train(folder / "measured.py", folder / "measured", FAST, test=False)


MEASURED = f"""_base_ = ["{BASES.parent.as_posix()}/drive/yolo_fast.py"]
full_size = dict(type="BenchmarkTraces", data="@data", names="@traced")
first_snap = dict(type="Snap", traces="@full_size")
settings = dict(type="TraceSettings", traces="@full_size", snapped="@first_snap")
zoom = "@settings.zoom"
label_width = "@settings.label_width"
"""

if __name__ == "__main__":
    Path(sys.argv[1], "measured.py").write_text(MEASURED)
    with socket.create_server(("127.0.0.1", 0)) as free:
        os.environ["MASTER_PORT"] = str(free.getsockname()[1])
    os.environ |= dict(SLURM_NTASKS="2", SLURM_JOB_ID="1", SLURM_JOB_NODELIST="here")
    # Forked, so that the ranks share the seconds that importing takes.
    torch.multiprocessing.start_processes(_rank, (Path(sys.argv[1]),), 2, start_method="fork")
