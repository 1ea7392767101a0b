"""Imports run one way, from `model` to `evaluation` to `dataset_builder`, and only `model` needs torch."""

import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {"dataset_builder": {"evaluation", "model", "torch"}, "evaluation": {"model", "torch"}}


def imported_names(path, top_only=False):
    tree = ast.parse(path.read_bytes())
    for node in tree.body if top_only else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def imported_packages(path):
    return (name[0] for name in imported_names(path))


@pytest.mark.parametrize("package", ["dataset_builder", "evaluation", "model"])
def test_no_parts_of_a_package_import_one_another_in_a_circle(package):
    graph = TopologicalSorter()
    for path in (ROOT / package).rglob("*.py"):
        part = path.relative_to(ROOT).with_suffix("").parts[1]
        graph.add(part, *({name[1] for name in imported_names(path) if name[0] == package} - {part}))
    assert "cli" in list(graph.static_order())


def test_every_documented_name_exists():
    table = re.findall(r"^\| `([\w.]+)` \| (.*?) \|", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    names = [(module, name) for module, cell in table for name in re.findall(r"`(\w+)", cell)]
    pages = "".join(path.read_text() for path in ROOT.glob("docs/*.md"))
    imports = re.findall(r"^from ((?:dataset_builder|evaluation|model)\S*) import (.*)", pages, re.MULTILINE)
    assert {(module, name) for module, line in imports for name in line.split(", ")} - set(names) == set()
    assert [each for each in names if not hasattr(import_module(each[0]), each[1])] == []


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


@cache
def top_imports(parts):
    files = (ROOT.joinpath(*parts).with_suffix(".py"), ROOT.joinpath(*parts, "__init__.py"))
    return [name for path in files if path.is_file() for name in imported_names(path, top_only=True)]


def libraries_loaded_with(module):
    """By the imports at the top of its file and of our files that it loads."""
    pending, seen = [module.split(".")], set()
    while pending:
        name = pending.pop()
        for end in range(1, len(name) + 1):
            if (parts := tuple(name[:end])) not in seen:
                seen.add(parts)
                pending += top_imports(parts)
    return {parts[0] for parts in seen}


def test_each_command_needs_only_its_own_extra():
    model = {"torch", "transformers", "huggingface_hub", "safetensors", "tokenizers"}
    extras = {
        "dataset_builder.export.chat dataset_builder.export.parquet dataset_builder.export.hub": {"pyarrow"},
        "model.server": model | {"fastapi", "starlette", "uvicorn"},
        "model.training.learn_tokenizer": model,
        "model.training": model | {"accelerate", "peft"},
        "model.cli": set(),
        "model": model,
    }
    optional, surplus = {"ray", "tensorboard"}.union(*extras.values()), {}
    for path in (path for package in ("model", *FORBIDDEN) for path in (ROOT / package).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        own = next((extras[names] for names in extras if module.startswith(tuple(names.split()))), set())
        surplus[module] = libraries_loaded_with(module) & optional - own
    assert "torch" in libraries_loaded_with("model.families.loading")
    assert {module: names for module, names in surplus.items() if names} == {}
