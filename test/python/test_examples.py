"""The examples give what their codes' own solvers do."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import skfem
from scipy.sparse.linalg import eigsh

from models import assert_close

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_scikit_fem(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("sys.argv", ["", "3"])
    example = runpy.run_path(str(EXAMPLES / "scikit_fem_beam.py"))
    K, M, f, clamped = (example[name] for name in ("K", "M", "f", "clamped"))
    expected = skfem.solve(*skfem.condense(K, f, D=clamped))
    assert_close(example["u"], expected)
    assert_close(example["same"], expected)
    K, M = skfem.condense(K, M, D=clamped, expand=False)
    assert_close(example["values"], np.sort(eigsh(K, 4, M, sigma=0)[0]))


def test_felupe(capsys: pytest.CaptureFixture[str]) -> None:
    stretch = runpy.run_path(str(EXAMPLES / "felupe_rubber.py"))["stretch"]
    assert_close(stretch(7), stretch(7, with_saamg=False))
    assert len(capsys.readouterr().out.split(":")[1].split()) > 4  # tangents that saamg solved
