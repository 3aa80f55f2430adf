"""Make report.png: `python docs/img/report.py`, with Chromium on the PATH."""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import dynamics
import topo

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Two sections' pictures stand beside the verdict, so that one screen shows all three.
LAYOUT = """
body { max-width: none; padding: 1.2rem }
body { display: grid; grid-template-columns: 46rem 1fr; gap: 0 1.5rem }
main, #curves, #agents { display: contents }
footer, section:not(#verdict, #curves, #agents), :is(#curves, #agents) > :not(img) { display: none }
header { grid-area: 1 / 1 } #verdict { grid-area: 2 / 1 / 4 }
#curves img { grid-area: 1 / 2 / 3; margin: 2rem 0 0 } #agents img { grid-area: 3 / 2; margin: 0 }
"""

report = dynamics.report(topo.datasets.load("florentine"), "binary:2/3", name="florentine")
with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
    page = browser.new_page(viewport={"width": 1260, "height": 400}, offline=True)
    page.set_content(report.html)
    page.add_style_tag(content=LAYOUT)
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
picture.convert("RGB").quantize(256, dither=Image.Dither.NONE).save(
    Path(__file__).with_suffix(".png"), optimize=True
)
