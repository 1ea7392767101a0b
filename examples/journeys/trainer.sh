#!/usr/bin/env bash
# Add DocBook as a source, train on it, go on for as many steps again, and convert with the result.
#   pip install '.[train]'
#   examples/journeys/trainer.sh PAPERS WORK STEPS --from ibm-granite/granite-docling-258M
set -euo pipefail
papers=$1 work=$2 steps=$3
shift 3

python -m pip install --quiet "$(dirname "$0")/../docbook"
torrone build "$papers" -o "$work/dataset" --split 80/10/10

torrone train "$work/dataset" -o "$work/run" --max-steps "$steps" "$@"
# After an interruption, the same command goes on in the same way.
torrone train "$work/dataset" -o "$work/run" --max-steps $((2 * steps)) "$@"

torrone convert "$work/dataset" --split test -m "$work/run" -o "$work/converted" || [ $? = 1 ]
torrone evaluate "$work/converted" "$work/dataset" --split test
