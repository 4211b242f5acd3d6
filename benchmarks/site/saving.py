"""Only the save + next of `compare`, with the two servers taking turns. Prints Markdown.

    python -m benchmarks.site.saving propositions.csv /tmp/ls/bin/label-studio

Whatever else the machine is doing then slows both alike.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.site import label_studio, product
from benchmarks.site.compare import OWN_ANSWERS_FACTOR
from benchmarks.site.measuring import hardware, note, table, time_each

TURNS = 5
ANSWERS_IN_A_TURN = 10


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("label_studio", type=Path)
    parser.add_argument("--size", type=int, default=5_000)
    options = parser.parse_args()
    size, own, peer = options.size, [], []
    with tempfile.TemporaryDirectory(prefix="argumark-benchmark-") as folder:
        ours = product.Product(Path(folder), options.corpus, answered=0.25, makes_up_scores=True)
        note("Label Studio: first start")
        theirs = label_studio.LabelStudio(options.label_studio, Path(folder, "label-studio"))
        with (
            ours.annotating(size) as (own_step, own_server),
            theirs.annotating(ours.labelled_corpus(size), size) as (peer_step, peer_server),
        ):
            for _ in range(TURNS):
                own.append(time_each(own_step, OWN_ANSWERS_FACTOR * ANSWERS_IN_A_TURN, own_server))
                peer.append(time_each(peer_step, ANSWERS_IN_A_TURN, peer_server))
    rows = []
    for name, figure in (("mean ms", "mean"), ("CPU ms", "cpu_ms_each")):
        a, b = (fmean(getattr(turn, figure) for turn in side) for side in (own, peer))
        rows.append([name, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}"])
    print(f"{size:,} propositions, on {hardware()}.\n")
    print(table(["save + next", "Argumark", f"Label Studio {theirs.version}", "ratio"], rows))


if __name__ == "__main__":
    main()
