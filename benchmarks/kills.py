"""Kill builds at random moments, let them go on, and compare what they end with to an undisturbed build.

python -m benchmarks.kills CORPUS
"""

import argparse
import hashlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def start(corpus: Path, output: Path, workers: int) -> subprocess.Popen[bytes]:
    arguments = ["build", str(corpus), "-o", str(output), "--workers", str(workers)]
    command = [sys.executable, "-m", "dataset_builder.cli", *arguments]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)


def hashes(folder: Path) -> dict[Path, bytes | None]:
    return {
        path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None
        for path in folder.rglob("*")
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)

    with tempfile.TemporaryDirectory() as scratch:
        whole, output = Path(scratch, "whole"), Path(scratch, "killed")
        began = time.monotonic()
        status = start(options.corpus, whole, workers=2).wait()
        duration = time.monotonic() - began
        expected = hashes(whole)
        print(f"Undisturbed: {len(expected):,} files and folders in {duration:.1f} s")

        kills = datasets = differing = 0
        while kills < options.kills or output.exists():
            workers, moment = rng.randint(1, 3), rng.uniform(0, 0.6 * duration)
            build = start(options.corpus, output, workers)
            try:
                build.wait(moment if kills < options.kills else None)
            except subprocess.TimeoutExpired:
                victim, kill = rng.choice([("the parent", os.kill), ("all processes", os.killpg)])
                kill(build.pid, signal.SIGKILL)
                build.wait()
                kills += 1
                print(f"  kill {kills}: {victim} after {moment:.2f} s, --workers {workers}", flush=True)
                continue
            different = sorted({str(path) for path, _ in hashes(output).items() ^ expected.items()})
            datasets += 1
            if different or build.returncode != status:
                differing += 1
                print(f"Dataset {datasets} differs, with exit status {build.returncode}: {different[:5]}")
            else:
                print(f"Dataset {datasets} is identical")
            shutil.rmtree(output)
    print(f"{kills} kills over {datasets} datasets; {differing} differ from the undisturbed one")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
