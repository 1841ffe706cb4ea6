"""A pydicom plugin for the kinds of JPEG that Pillow lacks, which X-ray devices mostly write."""

from functools import cache
from typing import Any

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder

_SYNTAXES = (
    *(uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1),
    *uid.JPEGLSTransferSyntaxes,
    *(uid.HTJ2K, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL),
)


@cache
def plugin_for(syntax: uid.UID) -> str:
    """The name to give pydicom as `decoding_plugin`; with an empty one it chooses its own."""
    if syntax not in _SYNTAXES:
        return ""
    get_decoder(syntax).add_plugin("curvtool", (__name__, "decode_frame"))
    return "curvtool"


def is_available(syntax: uid.UID) -> bool:
    return syntax in _SYNTAXES


def decode_frame(data: bytes, runner: Any) -> bytes:
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(data)
    elif runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        pixels = imagecodecs.jpeg2k_decode(data)
    else:
        # The same space in and out, since pydicom converts the colours.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        pixels = imagecodecs.jpeg8_decode(data, colorspace=space, outcolorspace=space)
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    runner.set_option("planar_configuration", 0)
    return pixels.tobytes()
