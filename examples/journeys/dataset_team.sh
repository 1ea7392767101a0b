#!/usr/bin/env bash
# Build a dataset from a mixed folder, look through it, and hand on the papers under CC-BY or CC0.
#   pip install '.[export]' datasets
#   examples/journeys/dataset_team.sh PAPERS WORK [--metadata FILE]
set -euo pipefail
papers=$1 work=$2
shift 2

# Status 1 says that some inputs failed. They are named, and the rest is built.
torrone build "$papers" -o "$work/dataset" "$@" || [ $? = 1 ]
torrone report "$work/dataset"
torrone export "$work/dataset" --format parquet -o "$work/hub" --licence CC-BY --licence CC0

python - "$work/hub" <<'PYTHON'
import sys

import datasets

for split, pairs in datasets.load_dataset(sys.argv[1]).items():
    print(f"{split}: {len(pairs)} pairs; the first has an image of {pairs[0]['image'].size}")
PYTHON
