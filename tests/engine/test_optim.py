from copy import deepcopy

import pytest
import torch

from curvtool.engine.optim import FusedAdam


@pytest.mark.parametrize("layout", [torch.channels_last, torch.contiguous_format])
def test_fused_adam_takes_adams_steps_and_keeps_its_state(layout):
    ours = torch.nn.Conv2d(4, 5, 3).to(memory_format=layout)
    theirs, images = deepcopy(ours), torch.randn(3, 2, 4, 6, 6)
    optimizers = FusedAdam(ours.parameters(), 0.01), torch.optim.Adam(theirs.parameters(), 0.01)
    for layer, optimizer in zip((ours, theirs), optimizers, strict=True):
        for image in images:
            optimizer.zero_grad()
            layer(image).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    torch.testing.assert_close(*(optimizer.state_dict()["state"] for optimizer in optimizers))
