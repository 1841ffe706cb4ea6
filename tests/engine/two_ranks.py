"""A script: what needs two ranks, started as Slurm starts them."""

import os
import socket
import sys
from pathlib import Path
from typing import ClassVar

import torch
import torch.multiprocessing
from mmengine.dist import get_rank

import curvtool
import curvtool.baselines
from curvtool.engine.norms import share_batch_norms
from curvtool.engine.ranks import launched
from curvtool.networks.patchgan import PatchDiscriminator
from curvtool.pipeline.stage import MEASURED, Stage
from curvtool.pipeline.stages import training
from curvtool.registry import STAGES
from curvtool.utils.files import write_json
from tests.baselines.runs import TINY
from tests.toy import PAPER, without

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
        curvtool.train(
            folder / "guide.py", folder / "guide", without(TINY, "train_cfg"), test=False
        )
        for name in BASELINES:
            curvtool.train(f"drive/{name}", folder / name, TINY, test=False)
        for kind in ("ContrastiveTranslator", "CycleTranslator"):
            settings = PAPER | {"translator.model.type": kind}
            curvtool.train("drive/yolo_coarse", folder / kind, settings, test=False)


@STAGES.register_module()
class Counted(Stage):
    measures: ClassVar = dict(steps=1)

    def build(self, job):
        if get_rank() == 0:
            write_json(job.folder / MEASURED, dict(steps=3))


GUIDE = """_base_ = ["{{$CURVTOOL_CONFIGS:}}/drive/unet_supervised.py"]
counted = dict(type="Counted")
train_cfg = dict(max_iters="@counted.steps")
model = dict(type="Guide")
patch_pipeline = [dict(type="RandomPatch"), dict(type="DrawTrace")]
"""

if __name__ == "__main__":
    Path(sys.argv[1], "guide.py").write_text(GUIDE)
    with socket.create_server(("127.0.0.1", 0)) as free:
        os.environ["MASTER_PORT"] = str(free.getsockname()[1])
    os.environ |= dict(SLURM_NTASKS="2", SLURM_JOB_ID="1", SLURM_JOB_NODELIST="here")
    # Forked, so that the ranks share the seconds that importing takes.
    torch.multiprocessing.start_processes(_rank, (Path(sys.argv[1]),), 2, start_method="fork")
