"""Imports run one way, from `model` to `evaluation` to `dataset_builder`, and only `model` needs torch."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {"dataset_builder": {"evaluation", "model", "torch"}, "evaluation": {"model", "torch"}}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_no_module_imports_upwards_even_inside_a_function(package):
    imports = {str(path.relative_to(ROOT)): set(imported_packages(path)) for path in (ROOT / package).rglob("*.py")}
    assert any("dataset_builder" in names for names in imports.values())
    assert {path: found for path, names in imports.items() if (found := names & FORBIDDEN[package])} == {}


def test_no_library_brings_torch_in():
    modules = "dataset_builder.build, dataset_builder.report.dataset_report, evaluation.report, evaluation.baseline"
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    assert "evaluation.evaluate" in loaded
    assert "torch" not in loaded
