import json
import re
import subprocess
import sys
from pathlib import Path

from tests.support.pages import PARAGRAPHS, paragraphs


def labelled(number):
    text = [f"{paragraph} Entry {number}." for paragraph in PARAGRAPHS] * (1 + number % 2)
    menu = "".join(f'<li><a href="/{n}">Section {n} of site {number}</a>' for n in range(6))
    html = f'<ul class="menu">{menu}</ul><div class="post">{paragraphs(text)}</div><footer>Printed by us</footer>'
    return {
        "id": str(number),
        "url": f"https://site{number}.example/a",
        "html": html,
        "labels": {"text": "\n".join(text)},
    }


def test_one_command_rebuilds_the_same_model_and_prints_its_cross_validation(tmp_path):
    pages = tmp_path / "invented.jsonl"
    pages.write_text("".join(json.dumps(labelled(number)) + "\n" for number in range(80)))
    models = []
    for name in ("a.npz", "b.npz"):
        command = [sys.executable, "-m", "training", pages, "--output", tmp_path / name]
        printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
        models.append((tmp_path / name).read_bytes())
    assert float(re.search(r"invented \(80 pages\).*word F1 ([\d.]+)", printed.stdout)[1]) > 0.95
    assert models[0] == models[1]
