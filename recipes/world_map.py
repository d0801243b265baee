"""Write the outlines of the countries that the report of `namkosh count` draws.

    npm pack world-atlas@2.0.2
    python -m recipes.world_map world-atlas-2.0.2.tgz

The data is Natural Earth 4.1.0 at 1:50 million (public domain), in Mike Bostock's TopoJSON package (ISC licence).
"""

import json
import sys
import tarfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from namkosh.counting.map import OUTLINES_PATH, UNITS_PER_DEGREE

_TOPOLOGY_MEMBER = "package/countries-50m.json"


def iter_rings(topology: dict[str, Any]) -> Iterator[NDArray[np.float64]]:
    """Yield the longitudes and latitudes of each polygon's outer ring. None jumps at the antimeridian."""
    transform = topology["transform"]
    arcs = [np.cumsum(arc, axis=0) * transform["scale"] + transform["translate"] for arc in topology["arcs"]]
    for country in topology["objects"]["countries"]["geometries"]:
        if country["properties"]["name"] == "Antarctica":  # It encloses a pole, so it is not a ring in the plane.
            continue
        for outer_arcs, *_ in country["arcs"] if country["type"] == "MultiPolygon" else [country["arcs"]]:
            ring = np.concatenate([arcs[index] if index >= 0 else arcs[~index][::-1] for index in outer_arcs])
            ring[:, 0] = np.unwrap(ring[:, 0], period=360)
            ring[:, 0] -= 360 * round(ring[:, 0].mean() / 360)
            yield ring


def main(package_path: str) -> None:
    with tarfile.open(package_path) as package:
        topology = json.load(package.extractfile(_TOPOLOGY_MEMBER))
    rings = list(iter_rings(topology))
    points = np.rint(np.concatenate(rings) * UNITS_PER_DEGREE).astype(np.int32)
    steps = np.diff(points, axis=0, prepend=0).T.copy()
    np.savez_compressed(OUTLINES_PATH, steps=steps, ring_ends=np.cumsum([len(ring) for ring in rings]))


if __name__ == "__main__":
    main(*sys.argv[1:])
