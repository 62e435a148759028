import os
import re
import subprocess
from pathlib import Path

import pytest

from program import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_work(page):
    """Runs the `sh` blocks. Those that install, or that need other machines or data, are marked `text`."""
    text = page.read_text()
    for target in re.findall(r"\]\(([^):#]+)[^)]*\)", text):
        assert (page.parent / target).exists()
    for name, place in {"data": ROOT / "data", "configs": ROOT / "configs", "build": BUILD}.items():
        Path(name).symlink_to(place)
    script = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        check=True,
        env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
    )
