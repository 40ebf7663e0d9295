"""Imports point one way, as docs/architecture.md draws them."""

import ast
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
BASE = {"errors", "limits", "terms"}
CORE = BASE | {"language", "smt", "engine", "extraction", "api"}
MAY_IMPORT = {
    "errors": set(),
    "limits": set(),
    "terms": BASE,
    "language": BASE,
    "smt": BASE | {"language"},
    "engine": BASE | {"language"},
    "extraction": BASE | {"language", "engine"},
    "api": CORE,
    **dict.fromkeys(["programs", "workbench", "bench", "sympy"], CORE),
    **dict.fromkeys(["cli", "__init__", "__main__"], CORE | {"programs", "workbench", "bench", "cli"}),
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_follow_the_layers():
    wrong = []
    for path in ROOT.glob("eqsat/**/*.py"):
        layer = path.relative_to(ROOT).with_suffix("").parts[1]
        for name in imports(path):
            package, _, rest = name.partition(".")
            if package == "eqsat" and rest.partition(".")[0] not in MAY_IMPORT[layer] | {layer}:
                wrong.append((path.name, name))
            if package in ("verify", "experiments") or (package == "z3" and layer != "smt"):
                wrong.append((path.name, name))
    assert wrong == []


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("eqsat/**/*.py")}
    assert set(listed) == found | {"eqsat.rules"}
