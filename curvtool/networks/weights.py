"""Reading published weights from a local file, strictly, and without executing anything in it."""

import re
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.utils.console import say

LAMA_SOURCE = "get LaMa's best.ckpt from https://github.com/advimman/lama"
MAX_LAMA_BLOCKS = 36


class _Inert:
    """Stands in for every foreign class in a checkpoint, such as its trainer's settings."""

    def __new__(cls, *arguments: Any) -> Any:
        return OrderedDict()  # the one type that torch's safe reader both fills and builds


def _check_bytes(path: Path, size: int) -> None:
    """torch saves without compression, so honest content is never larger than its file."""
    if size > path.stat().st_size:
        raise InputError(f"{path}: would unpack to {size:,} bytes, more than the file holds")


def read_tensors(path: Path, source: str) -> dict[str, Tensor]:
    """The tensors of a safetensors file or a torch checkpoint. `source` says where to get one."""
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file; {source}")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        is_zip = zipfile.is_zipfile(path)  # torch cannot list the classes of its older format
        if is_zip:
            with zipfile.ZipFile(path) as archive:
                _check_bytes(path, sum(member.file_size for member in archive.infolist()))
        foreign = torch.serialization.get_unsafe_globals_in_checkpoint(path) if is_zip else []
        with torch.serialization.safe_globals([(_Inert, name) for name in foreign]):
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=is_zip)
        state = content.get("state_dict", content)
        tensors = {str(name): value for name, value in state.items() if isinstance(value, Tensor)}
        _check_bytes(path, max((tensor.nbytes for tensor in tensors.values()), default=0))
        return tensors
    except InputError:
        raise
    except Exception as error:  # readers raise many unrelated types on damaged files
        cause = "is neither safetensors nor a checkpoint that can be read without running its code"
        raise InputError(f"{path}: {cause}; {source}") from error


def check_fit(module: nn.Module, state: Mapping[str, Tensor], path: Path) -> None:
    """Refuse weights unless they are exactly the module's. Batch counters need not be there."""
    needed = module.state_dict()
    faults = [f"{name} is not used" for name in state if name not in needed]
    for name, tensor in needed.items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in state:
            faults.append(f"{name} is missing")
        elif state[name].shape != tensor.shape:
            faults.append(f"{name} is {tuple(state[name].shape)}, not {tuple(tensor.shape)}")
    if faults:
        more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
        raise InputError(f"{path}: does not fit {type(module).__name__}: {faults[0]}{more}")


def read_lama(path: Path) -> tuple[dict[str, Tensor], int]:
    """The generator's tensors in a LaMa file, named as in `FFCGenerator`, and its block count."""
    tensors = read_tensors(path, LAMA_SOURCE)
    first = "model.1.ffc.convl2l.weight"
    prefixes = [name.removesuffix(first) for name in tensors if name.endswith(first)]
    if not prefixes:
        raise InputError(f"{path}: holds no LaMa generator; {LAMA_SOURCE}")
    prefix = min(prefixes, key=len)
    state = {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(f"{prefix}model.")
    }
    blocks = {match[1] for name in state if (match := re.match(r"model\.(\d+)\.conv1\.", name))}
    if len(blocks) > MAX_LAMA_BLOCKS:  # Each is built before the file's shapes are checked.
        raise InputError(f"{path}: names {len(blocks)} blocks, where LaMa has 9 or 18")
    return state, len(blocks)


def announce_download(repository: str) -> None:
    from huggingface_hub import try_to_load_from_cache

    if not try_to_load_from_cache(repository, "model.safetensors"):
        say(f"Downloading {repository} from Hugging Face")


def frozen_timm(
    name: str, weights: Path | None = None, pretrained: bool = True, **options: Any
) -> Any:
    """A timm network in evaluation mode, with `weights`, timm's download, or random weights."""
    import timm  # takes seconds

    if not timm.is_model(name):
        raise InputError(f"{name}: timm has no such network; try resnet50.a1_in1k")
    source = f"get model.safetensors from https://huggingface.co/timm/{name} and give it as weights"
    try:
        if pretrained and weights is None:
            announce_download(timm.get_pretrained_cfg_value(name, "hf_hub_id") or f"timm/{name}")
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)  # every rank gets the same network
            network = timm.create_model(name, pretrained and weights is None, **options)
    except Exception as error:  # the hub and its HTTP client raise many unrelated types
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: cannot be loaded ({cause}); {source}") from error
    if weights is not None:
        state = read_tensors(weights, source)
        check_fit(network, state, weights)
        network.load_state_dict(state)
    return network.eval().requires_grad_(False)
