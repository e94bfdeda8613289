"""Compiled loops. They release the interpreter lock, so that `parallel.py` can spread them over the cores.

Small matrices are worked on LANES at a time with the matrix number as the innermost axis, which lets the
compiler turn every scalar step into one vector instruction.
"""

import numpy as np
from numba import njit

from qviz.dataset import Array

LANES = 64  # matrices at a time: a whole number of vector registers, and few enough to stay in the cache
# All of fast math but its estimates of 1/x and 1/√x. Those differ between makes of processor, and one that falls
# short in its last bit shrinks an eigenvalue at every Jacobi rotation: by 1e-5 in all, at dimension 7.
FAST_MATH = {"reassoc", "contract", "nsz", "nnan", "ninf"}
compiled = njit(nogil=True, cache=True, fastmath=FAST_MATH, error_model="numpy")

# Typed as float32, since a plain Python float would turn a kernel's arithmetic into double precision.
ONE = np.float32(1)
HALF = np.float32(0.5)
ROOT2 = np.float32(np.sqrt(2))
TINY = np.float32(1e-30)  # keeps a length that is divided by above zero
BARRED = np.float32(-3e38)  # stands for −∞, which fast math assumes never to occur


@compiled
def sum_rows(starts: Array, picks: Array, weights: Array, table: Array, out: Array) -> None:
    """out[r] = Σ weights[j] · table[picks[j]] for j from starts[r] to starts[r + 1]. No weights means 1."""
    width = table.shape[1]
    weighted = len(weights) > 0
    w0 = w1 = w2 = w3 = ONE
    for r in range(out.shape[0]):
        for k in range(width):
            out[r, k] = 0
        j, stop = starts[r], starts[r + 1]
        # Four rows a pass, because storing the running sum costs more than adding to it.
        while j + 4 <= stop:
            a, b, c, d = picks[j], picks[j + 1], picks[j + 2], picks[j + 3]
            if weighted:
                w0, w1, w2, w3 = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
            for k in range(width):
                out[r, k] += w0 * table[a, k] + w1 * table[b, k] + w2 * table[c, k] + w3 * table[d, k]
            j += 4
        while j < stop:
            a = picks[j]
            if weighted:
                w0 = weights[j]
            for k in range(width):
                out[r, k] += w0 * table[a, k]
            j += 1


@compiled
def unpack_grams(packed: Array, scale: np.float32, shared: Array, out: Array) -> None:
    """out[r] = scale · (the last F × F corner of the packed upper triangle packed[r]) + shared."""
    free = len(shared)
    for r in range(len(out)):
        at = np.uint64(packed.shape[1] - free * (free + 1) // 2)
        for i in range(np.uint64(free)):
            for j in range(i, np.uint64(free)):
                out[r, i, j] = out[r, j, i] = scale * packed[r, at] + shared[i, j]
                at += np.uint64(1)


@compiled
def pack_moments(means: Array, covariances: Array, copies: np.float32, out: Array) -> None:
    """The upper triangles of Σ_z x_z x_zᵀ + copies · S, for means (n, Z, K) and covariances (n, F, F).

    The covariances belong to the last F coordinates.
    """
    size = means.shape[2]
    fixed = size - covariances.shape[1]
    for r in range(means.shape[0]):
        at = 0
        for i in range(size):
            # Unsigned indices spare the check for negative ones, which would stop vectorisation.
            first, diagonal, length = np.uint64(at), np.uint64(i), np.uint64(size - i)
            if i < fixed:
                for j in range(length):
                    out[r, first + j] = 0
            else:
                inner = np.uint64(i - fixed)
                for j in range(length):
                    out[r, first + j] = copies * covariances[r, inner, inner + j]
            for z in range(means.shape[1]):
                mean = means[r, z, i]
                for j in range(length):
                    out[r, first + j] += mean * means[r, z, diagonal + j]
            at += size - i


@compiled
def invert(matrices: Array, out: Array) -> None:
    """Invert positive definite matrices (n, K, K) with the symmetric sweep operator."""
    n, size = matrices.shape[:2]
    a = np.empty((size, size, LANES), np.float32)
    column = np.empty((size, LANES), np.float32)
    scaled = np.empty((size, LANES), np.float32)
    pivot = np.empty(LANES, np.float32)
    for first in range(0, n, LANES):
        used = min(LANES, n - first)
        for lane in range(used):
            for i in range(size):
                for j in range(i + 1):
                    a[i, j, lane] = matrices[first + lane, i, j]
        for k in range(size):
            for lane in range(used):
                pivot[lane] = ONE / a[k, k, lane]
            for i in range(size):
                row, col = max(i, k), min(i, k)
                for lane in range(used):
                    column[i, lane] = a[row, col, lane]
                    scaled[i, lane] = a[row, col, lane] * pivot[lane]
            for i in range(size):
                for j in range(i + 1):
                    for lane in range(used):
                        a[i, j, lane] -= scaled[i, lane] * column[j, lane]
            for i in range(size):
                row, col = max(i, k), min(i, k)
                for lane in range(used):
                    a[row, col, lane] = -pivot[lane] if i == k else scaled[i, lane]
        for lane in range(used):
            for i in range(size):
                for j in range(i + 1):
                    out[first + lane, i, j] = out[first + lane, j, i] = -a[i, j, lane]


@compiled
def diagonalise(entries: Array, values: Array, vectors: Array) -> None:
    """Eigenvalues (n, D) and eigenvectors (blocks, D, 2D, LANES) of Hermitian matrices, in no order.

    `entries` (n, D²) holds the diagonal, then √2 times the real and imaginary parts above it. This is
    one-sided Jacobi: shifted to be positive definite, a matrix whose columns are rotated until they are
    orthogonal has its eigenvectors as those columns, and its eigenvalues as their lengths.
    """
    n, dim = values.shape
    shift = np.empty(LANES, np.float32)
    gap, real, imag = np.empty(LANES, np.float32), np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    scale = np.empty(LANES, np.float32)
    for block in range(vectors.shape[0]):
        m = vectors[block]
        for lane in range(LANES):
            row = min(block * LANES + lane, n - 1)
            norm = np.float32(1e-24)
            for k in range(dim * dim):
                norm += entries[row, k] * entries[row, k]
            scale[lane] = np.sqrt(norm)
            shift[lane] = np.float32(1.25)
            unit = ONE / scale[lane]
            at = dim
            for p in range(dim):
                m[p, p, lane] = entries[row, p] * unit + shift[lane]
                m[p, dim + p, lane] = 0
                for q in range(p + 1, dim):
                    m[q, p, lane] = m[p, q, lane] = entries[row, at] * unit / ROOT2
                    m[q, dim + p, lane] = entries[row, at + 1] * unit / ROOT2
                    m[p, dim + q, lane] = -entries[row, at + 1] * unit / ROOT2
                    at += 2
        for _ in range(16):
            unsettled = 0
            for p in range(dim - 1):
                for q in range(p + 1, dim):
                    for lane in range(LANES):
                        gap[lane] = real[lane] = imag[lane] = 0
                    for k in range(dim):
                        for lane in range(LANES):
                            pr, pi = m[p, k, lane], m[p, dim + k, lane]
                            qr, qi = m[q, k, lane], m[q, dim + k, lane]
                            gap[lane] += qr * qr + qi * qi - pr * pr - pi * pi
                            real[lane] += pr * qr + pi * qi
                            imag[lane] += pr * qi - pi * qr
                    for lane in range(LANES):
                        overlap = real[lane] * real[lane] + imag[lane] * imag[lane]
                        unsettled += overlap > np.float32(1e-11)
                        half = HALF * gap[lane]
                        t = ONE / (abs(half) + np.sqrt(half * half + overlap) + np.float32(1e-12))
                        t = t if half >= 0 else -t
                        cos = ONE / np.sqrt(ONE + t * t * overlap)
                        gap[lane] = cos
                        real[lane] *= t * cos
                        imag[lane] *= t * cos
                    for k in range(dim):
                        for lane in range(LANES):
                            pr, pi = m[p, k, lane], m[p, dim + k, lane]
                            qr, qi = m[q, k, lane], m[q, dim + k, lane]
                            c, sr, si = gap[lane], real[lane], imag[lane]
                            m[p, k, lane] = c * pr - sr * qr - si * qi
                            m[p, dim + k, lane] = c * pi - sr * qi + si * qr
                            m[q, k, lane] = c * qr + sr * pr - si * pi
                            m[q, dim + k, lane] = c * qi + sr * pi + si * pr
            if not unsettled:
                break
        for p in range(dim):
            for lane in range(LANES):
                gap[lane] = TINY
            for k in range(2 * dim):
                for lane in range(LANES):
                    gap[lane] += m[p, k, lane] * m[p, k, lane]
            for lane in range(LANES):
                gap[lane] = np.sqrt(gap[lane])
            for k in range(2 * dim):
                for lane in range(LANES):
                    m[p, k, lane] /= gap[lane]
            for lane in range(min(LANES, n - block * LANES)):
                values[block * LANES + lane, p] = (gap[lane] - shift[lane]) * scale[lane]


@compiled
def recompose(values: Array, vectors: Array, entries: Array) -> None:
    """The inverse of `diagonalise`: entries of Σ value · v v†."""
    n, dim = values.shape
    weight = np.zeros((dim, LANES), np.float32)
    real, imag = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for block in range(vectors.shape[0]):
        m, first = vectors[block], block * LANES
        used = min(LANES, n - first)
        for lane in range(used):
            for k in range(dim):
                weight[k, lane] = values[first + lane, k]
        at = dim
        for p in range(dim):
            for q in range(p, dim):
                for lane in range(LANES):
                    real[lane] = imag[lane] = 0
                for k in range(dim):
                    for lane in range(LANES):
                        pr, pi = m[k, p, lane], m[k, dim + p, lane]
                        qr, qi = m[k, q, lane], m[k, dim + q, lane]
                        real[lane] += weight[k, lane] * (pr * qr + pi * qi)
                        imag[lane] += weight[k, lane] * (pi * qr - pr * qi)
                for lane in range(used):
                    if p == q:
                        entries[first + lane, p] = real[lane]
                    else:
                        entries[first + lane, at] = ROOT2 * real[lane]
                        entries[first + lane, at + 1] = ROOT2 * imag[lane]
                at += 2 * (p != q)


@compiled
def keep_best(scores: Array, columns: Array, best: Array) -> None:
    """Each row's highest scores and their columns, in order. `best` starts full of BARRED, which never enters."""
    last = best.shape[1] - 1
    for r in range(len(scores)):
        bar, filled = BARRED, 0
        for column in range(scores.shape[1]):
            score = scores[r, column]
            if score > bar:
                at = filled
                while at > 0 and best[r, at - 1] < score:
                    best[r, at], columns[r, at] = best[r, at - 1], columns[r, at - 1]
                    at -= 1
                best[r, at], columns[r, at] = score, column
                bar, filled = best[r, last], min(filled + 1, last)
