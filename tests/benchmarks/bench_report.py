"""`dynamics report` on the public networks, from the shell, once the kernels are compiled."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import NETWORKS, duration, header, row, timed

DIRECTIONS = {
    "email-Eu-core.txt": "--directed",
    "power-grid.txt": "--undirected",
    "ca-GrQc.txt.gz": "--undirected",
    "facebook_combined.txt.gz": "--undirected",
    "polblogs.gml": "--directed",
    "p2p-Gnutella31.txt.gz": "--directed",
    "karnataka-village-1.csv.gz": "--undirected",
}


def write_report(name, page, *options):
    command = [Path(sys.executable).with_name("dynamics"), "report", NETWORKS / name]
    command += [DIRECTIONS[name], "--signal", "binary:2/3", "-o", page, *options]
    subprocess.run(command, check=True, capture_output=True)
    return page.read_text()


def exact_shares(html):
    curves = html[html.index('id="curves"') : html.index('id="agents"')]
    return re.findall(r"<td>([^<]*%)</td>", curves)


def main(page):
    header("network", "time", "target", "exact in round 2", "in round 3", "in round 4", "page")
    for name in list(DIRECTIONS)[:2]:
        write_report(name, page, "--budget", "0.2")  # compiles
    for name in DIRECTIONS:
        seconds, html = timed(lambda name=name: write_report(name, page), repeats=1)
        shares = exact_shares(html)
        assert shares[:2] == ["100%", "100%"]
        target = "≤ 30 s" if name.startswith("email") else "≤ 120 s"
        row(name, duration(seconds), target, *shares[1:4], f"{len(html) // 1000} kB")


if __name__ == "__main__":
    if not NETWORKS.is_dir():
        print("Skipped: the public networks are absent.")
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder) / "report.html")
