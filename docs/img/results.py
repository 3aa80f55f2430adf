"""Make errors.png, from the script in the page on results."""

import contextlib
import re
import tempfile
from pathlib import Path

folder = Path(__file__).resolve().parent
page = (folder.parent / "learning" / "results.md").read_text("utf-8")
names = {}
with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    exec(re.search("```python\n(.*?)```", page, re.S)[1], names)
names["figure"].savefig(folder / "errors.png", dpi=120)
