"""Systems for the tests and the benchmarks."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

CORNERS = np.array(list(product((0, 1), repeat=3)))


def unit_cube(poisson: float = 0.3) -> tuple[np.ndarray, np.ndarray]:
    """The stiffness and the mass of a trilinear element, for a modulus and a density of one."""
    lame, shear = poisson / (1 + poisson) / (1 - 2 * poisson), 0.5 / (1 + poisson)
    stiffness, mass = np.zeros((8, 3, 8, 3)), np.zeros((8, 8))
    for point in 0.5 + (CORNERS - 0.5) / np.sqrt(3):
        factors = np.where(CORNERS, point, 1 - point)
        shape = factors.prod(axis=1)
        gradient = shape[:, None] / factors * (2 * CORNERS - 1)
        outer = np.einsum("ai,bj->aibj", gradient, gradient)
        laplace = np.einsum("ab,ij->aibj", gradient @ gradient.T, np.eye(3))
        stiffness += (lame * outer + shear * (outer.transpose(0, 3, 2, 1) + laplace)) / 8
        mass += np.outer(shape, shape) / 8
    return stiffness.reshape(24, 24), np.kron(mass, np.eye(3))


def assemble(element: np.ndarray, number: np.ndarray) -> sp.csr_array:
    """Sums the element over a grid of nodes, as a block for each node and each of 27 neighbours."""
    blocks = np.zeros((3, 3, 3, *number.shape, 3, 3))
    neighbour = np.full(blocks.shape[:-2], -1, np.int32)
    at = [tuple(slice(1, None) if side else slice(-1) for side in corner) for corner in CORNERS]
    for a, b in product(range(8), repeat=2):
        place = (*(1 + CORNERS[b] - CORNERS[a]), *at[a])
        blocks[place] += element[3 * a : 3 * a + 3, 3 * b : 3 * b + 3]
        neighbour[place] = number[at[b]]
    blocks, neighbour = blocks.reshape(27, -1, 3, 3).swapaxes(0, 1), neighbour.reshape(27, -1).T
    exists = neighbour >= 0
    offsets = np.append(0, exists.sum(axis=1).cumsum()).astype(np.int32)
    return sp.bsr_array((blocks[exists], neighbour[exists], offsets)).tocsr()


@dataclass
class Block:
    """Unit cubes, clamped at x = 0. K and M lack that face, and `whole` has it."""

    K: sp.csr_array
    M: sp.csr_array
    f: np.ndarray
    xyz: np.ndarray
    whole: sp.csr_array
    whole_xyz: np.ndarray
    clamped: np.ndarray


def block(*elements: int) -> Block:
    shape = np.add(elements, 1)
    number = np.arange(shape.prod()).reshape(shape)
    xyz = np.indices(shape).reshape(3, -1).T.astype(float, order="C")
    K, M = (assemble(element, number) for element in unit_cube())
    face = number[0].size
    free = slice(3 * face, None)
    f = np.tile([0.0, 0.0, -1.0], len(xyz) - face)
    return Block(K[free, free], M[free, free], f, xyz[face:], K, xyz, np.arange(3 * face))


def chain(size: int) -> sp.csr_array:
    """Springs in a row, on which Jacobi needs as many iterations as there are."""
    return sp.csr_array(sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(size, size)))


def exact(K: sp.csr_array, f: np.ndarray) -> np.ndarray:
    return spsolve(sp.csc_matrix(K, dtype=float), f)


def assert_close(actual: np.ndarray, expected: np.ndarray, tolerance: float = 1e-6) -> None:
    assert actual.shape == expected.shape
    assert abs(actual - expected).max() <= tolerance * abs(expected).max()
