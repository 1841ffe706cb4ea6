"""Starting an encoder from an image classifier's published weights."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor, nn

from curvtool.errors import InputError
from curvtool.networks.weights import announce_download, check_fit, read_tensors


def read_published(
    repository: str, local: str | None, option: str = "weights"
) -> tuple[dict[str, Tensor], Path]:
    """The tensors of the file `local`, or else of a Hugging Face repository, and their file.

    `option` is the network's argument that `local` came from.
    """
    from huggingface_hub import hf_hub_download

    source = (
        f"get model.safetensors from https://huggingface.co/{repository} and give its path as the "
        f"network's `{option}`, or set pretrained=False"
    )
    try:
        if not local:
            announce_download(repository)
        path = Path(local or hf_hub_download(repository, "model.safetensors")).expanduser()
    except Exception as error:  # the hub and its HTTP client raise many unrelated types
        raise InputError(f"{repository}: cannot be downloaded; {source}") from error
    return read_tensors(path, source), path


def load_encoder(encoder: nn.Module, state: Mapping[str, Tensor], path: Path) -> None:
    """Fill every tensor of `encoder`, or refuse.

    Top-level parts that it lacks, such as the classifier, are passed over. A convolution over RGB
    is adapted to the encoder's channels: summed for one, else repeated and rescaled.
    """
    from timm.models import adapt_input_conv

    needed = encoder.state_dict()
    parts = {name.partition(".")[0] for name in needed}
    used = {name: tensor for name, tensor in state.items() if name.partition(".")[0] in parts}
    for name, tensor in used.items():
        if tensor.ndim == 4 and tensor.shape[1] == 3 and name in needed:
            used[name] = adapt_input_conv(needed[name].shape[1], tensor)
    check_fit(encoder, used, path)
    encoder.load_state_dict(used)
