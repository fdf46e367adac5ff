"""The operators that `embed` solves, and other libraries' solvers for them.

A solver takes an operator and k, does its set-up, and returns the call to be timed.
That call returns eigenvectors as columns.
"""

import ctypes
import functools
import pathlib
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import linalg

TOLERANCE = 1e-4

Array = NDArray[Any]
Tensors = dict[str, Array]  # of a model file
Solve = Callable[[], Array]


class Operator:
    """S + u·vᵀ, built from a model's stored input: Ā for pairs, and for groups the B of Ā = BᵀB."""

    def __init__(self, model: Tensors, teleport: float) -> None:
        first, second = model["graph.first"], model["graph.second"]
        n = len(model["weights"])
        weights = model.get("graph.weights", np.ones(len(first))).astype(float)
        self.symmetric = "groups.weights" not in model
        rows = n if self.symmetric else len(model["groups.weights"])
        joint = sparse.csr_array((weights / weights.sum(), (first, second)), shape=(rows, n))
        if self.symmetric:
            joint = (joint + joint.T) / 2
        self.root = np.sqrt((1 - teleport) * joint.sum(axis=0) + teleport / n)
        landing = np.full(n, 1 / n) if self.symmetric else joint.sum(axis=1)
        row_root = self.root if self.symmetric else np.sqrt(landing)
        self.s = sparse.csr_array(
            sparse.diags_array((1 - teleport) / row_root) @ joint @ sparse.diags_array(1 / self.root)
        )
        self.u, self.v = np.sqrt(teleport) * landing / row_root, np.sqrt(teleport) / n / self.root

    def linear(self, dtype: Any) -> Any:
        s = self.s.astype(dtype)
        u, v = self.u.astype(dtype), self.v.astype(dtype)
        transposed = s if self.symmetric else sparse.csr_array(s.T)

        def product(matrix: Any, left: Array, right: Array) -> Callable[[Array], Array]:
            # einsum, because waking BLAS threads for one dot product slows the solver down.
            return lambda x: matrix @ x + np.multiply.outer(left, np.einsum("i,i...", right, x))

        forward, backward = product(s, u, v), product(transposed, v, u)
        return linalg.LinearOperator(
            s.shape, matvec=forward, rmatvec=backward, matmat=forward, rmatmat=backward, dtype=dtype
        )

    def ritz(self, vectors: Array) -> tuple[Array, float]:
        """Descending Ritz values of the span, and the columns' largest residual, in float64."""
        a, x = self.linear(float), vectors / np.linalg.norm(vectors.astype(float), axis=0)
        image = a @ x if self.symmetric else a.T @ (a @ x)
        projected = x.T @ image
        values = np.linalg.eigvals(np.linalg.solve(x.T @ x, projected)).real
        return -np.sort(-values), np.linalg.norm(image - x * projected.diagonal(), axis=0).max()


def arpack(dtype: type) -> Callable[[Operator, int], Solve]:
    def prepare(operator: Operator, k: int) -> Solve:
        a = operator.linear(dtype)
        return lambda: linalg.eigsh(a, k, which="LA", tol=TOLERANCE)[1]

    return prepare


def svds(dtype: type) -> Callable[[Operator, int], Solve]:
    def prepare(operator: Operator, k: int) -> Solve:
        b = operator.linear(dtype)
        # svds squares the tolerance before it solves BᵀB.
        return lambda: linalg.svds(b, k, tol=TOLERANCE**0.5)[2].T

    return prepare


def slepc(operator: Operator, k: int) -> Solve:
    from petsc4py.PETSc import Mat
    from slepc4py.SLEPc import EPS

    s, n = operator.s, len(operator.u)
    low_rank = Mat().createDense((n, 1), array=operator.u.copy())
    a = Mat().createLRC(Mat().createAIJ((n, n), csr=(s.indptr, s.indices, s.data)), low_rank, None, None)

    def solve() -> Array:
        eps = EPS().create()
        eps.setOperators(a)
        eps.setProblemType(EPS.ProblemType.HEP)
        eps.setWhichEigenpairs(EPS.Which.LARGEST_REAL)
        eps.setDimensions(nev=k)
        eps.setTolerances(tol=TOLERANCE)
        eps.solve()
        vectors = [a.createVecRight() for _ in range(k)]
        for i, vector in enumerate(vectors):
            eps.getEigenvector(i, vector)
        return np.array([vector.array for vector in vectors]).T

    return solve


@functools.cache
def compiled_spectra() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        source, library = pathlib.Path(__file__).with_name("spectra.cpp"), f"{folder}/spectra.so"
        flags = ["-O3", "-march=native", "-fopenmp", "-DNDEBUG", "-shared", "-fPIC", "-I/usr/include/eigen3"]
        subprocess.run(["g++", *flags, source, "-o", library], check=True)
        return ctypes.CDLL(library).top


def spectra(operator: Operator, k: int) -> Solve:
    top = compiled_spectra()
    s, n = operator.s, len(operator.u)
    out = np.zeros((k, n), np.float32)
    arrays = (
        s.indptr.astype(np.intc),
        s.indices.astype(np.intc),
        s.data.astype(np.float32),
        operator.u.astype(np.float32),
        out,
    )

    def solve() -> Array:
        top(n, k, ctypes.c_float(TOLERANCE), *(array.ctypes for array in arrays))
        return out.T

    return solve


def laplacian(operator: Operator) -> Any:
    """I − Ā without teleport, shifted a little so that it has an inverse."""
    shifted = sparse.csr_matrix((1 + 1e-9) * sparse.eye(len(operator.u)) - operator.s)
    shifted.indices, shifted.indptr = shifted.indices.astype(np.intc), shifted.indptr.astype(np.intc)
    return shifted


def shift_invert(operator: Operator, k: int) -> Solve:
    matrix = laplacian(operator).tocsc()
    return lambda: linalg.eigsh(matrix, k, sigma=0, tol=1e-8)[1]


def amg(operator: Operator, k: int) -> Solve:
    from pyamg import smoothed_aggregation_solver

    matrix, root = laplacian(operator), operator.root[:, None]
    start = np.hstack([root, np.random.default_rng(0).normal(size=(len(root), k))])

    def solve() -> Array:
        cycle = smoothed_aggregation_solver(matrix, B=root).aspreconditioner()
        values, vectors = linalg.lobpcg(matrix, start, M=cycle, tol=1e-6, maxiter=100, largest=False)
        lowest: Array = vectors[:, values.argsort()[:k]]
        return lowest

    return solve


FOR_LONG = {"invert": shift_invert, "amg": amg}
FOR_PAIRS = {"spectra": spectra, "arpack32": arpack(np.float32), "arpack64": arpack(np.float64), "slepc": slepc}
FOR_GROUPS = {"svds32": svds(np.float32), "svds64": svds(np.float64)}
