import json
import textwrap

import pytest

# Answers with the case's "say" field, and misbehaves as its "do" field asks.
SCRIPTED = """
    import os, pathlib, time
    from eqsat.bench.engine import Answer

    class Engine:
        version = "1"

        def answer(self, cases, job):
            return [self.one(case) for case in cases]

        def one(self, case):
            with open(pathlib.Path(__file__).with_name("asked.log"), "a") as log:
                print(case.get("id", ""), file=log)
            print("noise on standard output")
            if case.get("do") == "crash":
                os._exit(3)
            if case.get("do") == "raise":
                raise KeyError("boom")
            while case.get("do") == "wait" and not pathlib.Path(__file__).with_name("go").exists():
                time.sleep(0.02)
            return Answer(case.get("say", case["expr"]), 0.001)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with an engine named `scripted` and a cache of its own."""
    (tmp_path / "scripted.py").write_text(textwrap.dedent(SCRIPTED))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture
def write_cases(folder):
    def write(*cases, name="cases.jsonl"):
        lines = [case if isinstance(case, str) else json.dumps(case) for case in cases]
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return name

    return write
