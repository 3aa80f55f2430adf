"""Excel, Stata, Parquet and MATLAB, each through its library."""

import csv
import io
import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from topo.io.parts import Part
from topo.matrices import matrix_listing
from topo.tables.layout import Layout
from topo.tables.listings import Listings

_LOADMAT = """import io, pickle, sys, scipy.io
variables = scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()), spmatrix=False)
pickle.dump(variables, sys.stdout.buffer)"""


def excel_sheets(data: bytes) -> dict[str, bytes]:
    """Return each sheet that is not empty as CSV, so that the rules for text apply to it."""
    import openpyxl

    sheets = {}
    with _reading("Excel"):
        for sheet in openpyxl.load_workbook(io.BytesIO(data), True, data_only=True).worksheets:
            sheet.reset_dimensions()  # which some programs state wrongly
            text = io.StringIO()
            csv.writer(text).writerows(sheet.iter_rows(values_only=True))
            if text.getvalue().strip(',"\r\n '):
                sheets[sheet.title] = text.getvalue().encode()
    if not sheets:
        raise ValueError("every sheet is empty")
    return sheets


def read_frame(data: bytes, format: str) -> Any:
    """Return a Stata or Parquet file as a DataFrame. Stata gives its codes, not their labels."""
    import pandas

    with _reading(format.capitalize()):
        if format == "stata":
            return pandas.read_stata(io.BytesIO(data), convert_categoricals=False)
        return pandas.read_parquet(io.BytesIO(data), dtype_backend="numpy_nullable")


def matlab_parts(data: bytes) -> list[Part]:
    """Find the square matrices, also inside cell arrays and structs."""
    if data.startswith(b"MATLAB 7.3"):
        raise ValueError("scipy cannot read MATLAB's version 7.3; save the file with -v7")
    # On some damaged files scipy crashes the interpreter, so it gets one of its own.
    child = subprocess.run([sys.executable, "-P", "-c", _LOADMAT], input=data, capture_output=True)
    if child.returncode:
        cause = (child.stderr.decode(errors="replace").splitlines() or ["scipy crashed"])[-1]
        raise ValueError(f"this MATLAB file is damaged or truncated ({cause})")
    variables = pickle.loads(child.stdout)
    found = [pair for name, value in variables.items() for pair in _matrices(name, value)]
    if not found:
        raise ValueError("the file holds no square matrix; save a list of edges as CSV")
    return [Part({"variable": (name,)}, partial(_read_matrix, matrix)) for name, matrix in found]


def _matrices(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Name each matrix as MATLAB would: A, X{2}, village.advice or A(:,:,3)."""
    if not hasattr(value, "dtype"):
        return
    if value.dtype.names:
        for k, record in enumerate(value.ravel("F"), 1):
            for field in value.dtype.names:
                yield from _matrices(f"{name}{f'({k})' * (value.size > 1)}.{field}", record[field])
    elif value.dtype.kind == "O":
        for k, cell in enumerate(value.ravel("F"), 1):
            yield from _matrices(f"{name}{{{k}}}", cell)
    elif value.dtype.kind in "biuf" and value.ndim == 3:
        for k in range(value.shape[2]):
            yield from _matrices(f"{name}(:,:,{k + 1})", value[:, :, k])
    elif value.dtype.kind in "biuf" and value.ndim == 2 and value.shape[0] == value.shape[1] > 1:
        yield name, value


def _read_matrix(matrix: Any, layout: Layout) -> Listings:
    if hasattr(matrix, "check_format"):
        with _reading("MATLAB"):
            matrix.check_format()  # scipy trusts the indices of a sparse matrix
    return {None: matrix_listing(matrix, layout)}


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """Each library has errors of its own, and warns of styles and types that do not matter here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(f"this {kind} file is damaged or truncated ({error})") from None
