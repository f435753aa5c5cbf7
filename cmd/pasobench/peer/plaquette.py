"""Checks a NERSC file of big-endian 3x3 doubles, and prints the seconds and the plaquette."""

import os
import sys
import time

import numpy as np
from numpy.typing import NDArray

Links = NDArray[np.complex128]

path, n, nt = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
began = time.perf_counter()
size = n**3 * 576
start = os.path.getsize(path) - nt * size


def load(t: int) -> Links:
    return np.fromfile(path, ">c16", size // 16, offset=start + t % nt * size).astype("<c16").reshape(n, n, n, 4, 3, 3)


def ahead(u: Links, later: Links, link: int, along: int) -> Links:
    """Returns the links of one direction at the next site along an axis, given a time slice and the next."""
    return later[..., link, :, :] if along == 3 else np.roll(u[..., link, :, :], -1, 2 - along)


checksum, plaquettes, links, later = 0, 0.0, 0.0, load(0)
for t in range(nt):
    u, later = later, load(t + 1)
    checksum += int(u.view("<u4").sum(dtype=np.uint32))
    links += np.einsum("zyxmii->", u).real
    for mu in range(4):
        for nu in range(mu):
            one_way = u[..., nu, :, :] @ ahead(u, later, mu, nu)
            other_way = u[..., mu, :, :] @ ahead(u, later, nu, mu)
            plaquettes += float(np.vdot(one_way, other_way).real)
print(time.perf_counter() - began, plaquettes / (18 * n**3 * nt), links / (12 * n**3 * nt), checksum % 2**32)
