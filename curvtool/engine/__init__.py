"""What MMEngine 0.10 needs mended or added.

- Each patch and step is seeded from its number, so resuming is exact and reloads no batches.
- Checkpoints hold plain types and no config, are replaced atomically, and wait for an update.
- Weights load strictly, under the names that they have on one rank.
- Distribution and mixed precision work on CPUs, through gloo and bfloat16.
- The saved model has `EMAHook`'s average.
- Schedulers count steps, and training stops at NaN.
- `init_weights` only loads pretrained weights, and resets none.
- Log files close with their stage.
"""
