"""The default model's scoring speed and quality, beside an earlier commit's.

    python -m benchmarks.machine_beside TRAIN.csv CORPUS.csv [--commit a1a17f0] [--seeds 0 1 2]

Each side runs its own code, on one thread. It trains on the first file and scores the second
file's other rows twice over, taking turns with the other side. Loading is not timed.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

TURNS = 3
# In names that both sides have. A folder that is trained already is left as it is.
TIMING = """
import sys
from pathlib import Path
from benchmarks.machine_corpus import read_corpus
from benchmarks.machine_speed import score, train

folder, training, corpus = map(Path, sys.argv[1:])
seen = read_corpus(training)
train(folder, list(seen.values()), "default")
texts = [each.text for key, each in read_corpus(corpus).items() if key not in seen]
print(score(folder, texts, 2 * len(texts)))
"""


def output_in(tree: Path, *arguments: object) -> str:
    environment = os.environ | {"PYTHONPATH": str(tree), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, cwd=tree, env=environment, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=lambda name: Path(name).resolve(), nargs=2)
    parser.add_argument("--commit", default="a1a17f0")
    parser.add_argument("--seeds", nargs="*", default=[0, 1, 2], help="none leaves out the quality")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        trees = {options.commit: scratch / "earlier", "now": Path(__file__).parents[1]}
        archive = subprocess.check_output(["git", "archive", options.commit], cwd=trees["now"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(trees[options.commit], filter="data")
        rates: dict[str, list[float]] = {side: [] for side in trees}
        for _ in range(TURNS):
            for number, (side, tree) in enumerate(trees.items()):
                timed = output_in(tree, "-c", TIMING, scratch / str(number), *options.files)
                rates[side].append(round(float(timed), 1))
        earlier, now = map(statistics.median, rates.values())
        print(f"Scored per CPU s: {rates}. The medians' ratio is {now / earlier:.1f}.", flush=True)
        for side, tree in trees.items() if options.seeds else ():
            quality = [
                "-m",
                "benchmarks.machine_quality",
                *options.files,
                "--seeds",
                *options.seeds,
            ]
            print(side, output_in(tree, *quality), sep="\n", flush=True)


if __name__ == "__main__":
    main()
