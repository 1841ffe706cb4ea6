"""A TIFF's pixel size and channel names, from OME's XML, ImageJ's header or the plain tags."""

from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile, TiffPage, TiffPageSeries

from curvtool.imaging.calibration import PixelSize, is_print_default, resolution_size, stated_size


class Metadata:
    """Its methods take the number of a series among tifffile's."""

    def __init__(self, tiff: TiffFile) -> None:
        self._tiff = tiff
        self._imagej = tiff.imagej_metadata or {}
        self._images: list[ElementTree.Element] = []
        try:
            root = ElementTree.fromstring(tiff.ome_metadata or "<OME/>")
        except ElementTree.ParseError:
            if tiff.pages.is_multipage:  # Its channels could not be told from its slices.
                raise
        else:
            self._images = root.findall("{*}Image/{*}Pixels")

    def pixel_size(self, number: int, page: TiffPage) -> PixelSize | None:
        x, y = (_resolution(page.tags.valueof(tag)) for tag in ("XResolution", "YResolution"))
        size = self._ome_size(number) or self._imagej_size(x, y) or self._lsm_size()
        if size:  # Both ImageJ and Bio-Formats carry a photograph's 72 dpi over.
            return None if is_print_default(size) else size
        if page.resolutionunit == RESUNIT.MILLIMETER:
            return resolution_size(10 * x, 10 * y, "cm")
        if page.resolutionunit == RESUNIT.MICROMETER:
            return resolution_size(10**4 * x, 10**4 * y, "cm")
        unit = {RESUNIT.INCH: "inch", RESUNIT.CENTIMETER: "cm"}.get(page.resolutionunit)  # type: ignore[call-overload]
        return resolution_size(x, y, unit) if unit else None

    def channel_names(self, number: int, stack: TiffPageSeries) -> list[str]:
        if images := self._ome_images(number):
            return [channel.get("Name", "") for channel in images[0].findall("{*}Channel")]
        # ImageJ labels every plane, and the first of them run through the channels.
        labels = self._imagej.get("Labels", [])
        labels = [labels] if isinstance(labels, str) else labels
        count = dict(zip(stack.axes, stack.shape, strict=True)).get("C", 0)
        return [label.partition("\n")[0] for label in labels[:count]]

    def _ome_images(self, number: int) -> list[ElementTree.Element]:
        """The image that describes the series, or all that may."""
        is_matched = len(self._images) == len(self._tiff.series)
        return [self._images[number]] if is_matched else self._images

    def _ome_size(self, number: int) -> PixelSize | None:
        sizes = set(map(_physical_size, self._ome_images(number)))
        return sizes.pop() if len(sizes) == 1 else None

    def _imagej_size(self, x: float, y: float) -> PixelSize | None:
        if not x or not y:
            return None
        unit = str(self._imagej.get("unit", ""))
        return _in_one_unit(1 / x, unit, 1 / y, str(self._imagej.get("yunit", unit)))

    def _lsm_size(self) -> PixelSize | None:
        info = self._tiff.lsm_metadata
        return (
            stated_size(info["VoxelSizeX"] * 1e6, info["VoxelSizeY"] * 1e6, "um") if info else None
        )


def _resolution(tag: object) -> float:
    """Pixels per unit. ImageJ cuts it off after six decimals, which would make 6 um 6.00002."""
    if not isinstance(tag, tuple) or len(tag) != 2 or not all(tag):
        return 0.0
    millionths, rest = divmod(10**6 * tag[0], tag[1])
    sides = (float(f"{tag[1] / tag[0]:.{digits}g}") for digits in range(1, 7))
    meant = (1 / side for side in sides if not rest and 0 <= 10**6 / side - millionths < 1)
    return next(meant, tag[0] / tag[1])


def _physical_size(pixels: ElementTree.Element) -> PixelSize | None:
    width, height = (float(pixels.get(f"PhysicalSize{axis}", 0)) for axis in "XY")
    x_unit, y_unit = (pixels.get(f"PhysicalSize{axis}Unit", "um") for axis in "XY")
    return _in_one_unit(width, x_unit, height, y_unit)


def _in_one_unit(width: float, x_unit: str, height: float, y_unit: str) -> PixelSize | None:
    across, down = stated_size(width, width, x_unit), stated_size(height, height, y_unit)
    if across is None or down is None:
        return None
    return PixelSize(across.width, down.to(across.unit).height, across.unit)
