"""Run the benchmarks: `python -m tests.benchmarks [NAME ...]`, one process for each."""

import subprocess
import sys
from pathlib import Path

names = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"unknown benchmark {unknown.pop()!r}; choose from {', '.join(names)}")
for name in sys.argv[1:] or names:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.bench_{name}"], check=True)
