"""Arrays and tensors as an image's pixels. NumPy loads on first use, so that `init` stays quick."""

from typing import Any

from signlab.models.errors import InputError


def as_array(source: Any) -> Any:
    import numpy as np

    if hasattr(source, "detach"):
        source = source.detach().to_dense().cpu()
        source = source.float() if source.is_floating_point() and source.element_size() < 4 else source
        return source.numpy()
    return np.asarray(source)


def as_pixels(source: Any) -> Any:
    return laid_out(as_bytes(as_array(source)))


def as_bytes(array: Any) -> Any:
    """From the first usual range that holds all values, or else from their own, to 0 … 255."""
    import numpy as np

    if array.dtype == np.uint8:
        return array
    is_whole, finite = array.dtype.kind in "iu", (array := array.astype(float))[np.isfinite(array)]
    least, most = (finite.min(), finite.max()) if finite.size else (0, 1)
    ranges = [(0, 255)] if is_whole else [(0, 1), (-1, 1), (0, 255)]
    low, high = next(((a, b) for a, b in ranges if a - 1e-3 <= least and most <= b + 1e-3), (least, most))
    return np.nan_to_num((array - low) * 255 / (high - low or 1)).clip(0, 255).round().astype(np.uint8)


def laid_out(array: Any) -> Any:
    """(height, width), or (height, width, 3 or 4)."""
    import numpy as np

    if array.ndim == 4:
        tiles, across = [laid_out(tile) for tile in array], min(8, len(array))
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % across)
        return np.vstack([np.hstack(tiles[start : start + across]) for start in range(0, len(tiles), across)])
    if array.ndim == 3 and array.shape[0] in (1, 3, 4) and array.shape[2] not in (1, 3, 4):
        array = array.transpose(1, 2, 0)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and array.shape[2:] not in ((3,), (4,)):
        raise InputError(f"An image needs a height, a width and 1, 3 or 4 channels, not the shape {array.shape}.")
    return np.ascontiguousarray(array)
