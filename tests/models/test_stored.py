"""`format_1/` holds two tiny models that version 0.1.0 stored, and what it computed with them."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from curvtool.inference.store import load_model

STORED = Path(__file__).parent / "format_1"
CPU = torch.device("cpu")


def test_a_stored_inpainter_draws_and_judges_as_it_did():
    model, then = load_model(STORED / "inpainter", CPU), load_file(STORED / "outputs.safetensors")
    image, hole = then["source"].split(3, dim=1)
    torch.testing.assert_close(model(image, hole), then["inpainted"], atol=1e-4, rtol=0)
    torch.testing.assert_close(model.discriminator(image)[0], then["judged"], atol=1e-4, rtol=0)


def test_a_stored_translator_draws_as_it_did():
    model, then = load_model(STORED / "translator", CPU), load_file(STORED / "outputs.safetensors")
    torch.testing.assert_close(model(then["source"]), then["translated"], atol=1e-4, rtol=0)
