"""The manual's code, and what an installed package holds."""

import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = [
    pytest.param(language, code, id=f"{page}-{number}")
    for page in ["python/README.md", "docs/python.md", "docs/journal.md"]
    for number, (language, code) in enumerate(
        re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    )
    # Those are doctests.
    if language != "rust"
]


@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_each_code_block_runs(language, code, tmp_path):
    if language == "sh":
        assert set(code.splitlines()) <= set((ROOT / ".ci/python").read_text().splitlines())
        return
    assert language == "python"
    (tmp_path / "block.py").write_text(code)
    subprocess.run([sys.executable, "block.py"], cwd=tmp_path, check=True, timeout=300)


@pytest.mark.parametrize("name", ["LICENSE-APACHE", "LICENSE-MIT"])
def test_the_licences_are_installed(name):
    installed = importlib.metadata.distribution("ridgefn").read_text(f"licenses/{name}")
    assert installed == (ROOT / name).read_text()
