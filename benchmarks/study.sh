#!/usr/bin/env bash
# The runs behind docs/replication.md: benchmarks/study.sh [NAME ...]
# Each resumes where it stopped, and its figures go into docs/figures.json. With no names, it does them all.
# REGIMES and SEEDS narrow a sweep, and RUNS is where the run folders go.
set -euo pipefail
cd "$(dirname "$0")/.."
runs=${RUNS:-runs/study}
all=({bert,bertpaper,minilm,minilmpaper,minilmrobust,tiny,tinypaper,pythia410}-offenseval {minilm,tiny,pythia,t5}-constraint)
tiny=google/bert_uncased_L-2_H-128_A-2
bert=google-bert/bert-base-uncased

# sweep NAME REGIMES SEEDS [OPTION ...], where the name is MODEL-CORPUS.
sweep() {
  camo sweep "${1#*-}" --out "$runs/$1" --regimes ${REGIMES:-$2} --seeds ${SEEDS:-$3} "${@:4}"
}

train() {
  case $1 in
  minilm-offenseval) sweep "$1" "naive static-75 dynamic-75" 0 ;;
  minilmrobust-*) sweep "$1" "naive robust" 0 ;;
  minilm-constraint) sweep "$1" "naive dynamic-75" 0 ;;
  minilmpaper-*) sweep "$1" "naive static-75 dynamic-75" 0 --recipe paper ;;
  bert-*) sweep "$1" "naive dynamic-75" 0 --model $bert --learning-rate 3e-5 ;;
  bertpaper-*) sweep "$1" "naive static-75 dynamic-75" 0 --model $bert --recipe paper ;;
  tinypaper-*) sweep "$1" "naive static-75 dynamic-75" "0 1 2" --model $tiny --recipe paper ;;
  tiny-*)
    sweep "$1" "naive static-75 dynamic-75 static-100 dynamic-100" 0 --model $tiny --learning-rate 3e-4
    sweep "$1" "naive dynamic-75 static-75" "1 2" --model $tiny --learning-rate 3e-4
    ;;
  pythia-*) sweep "$1" "naive dynamic-75" 0 --model EleutherAI/pythia-70m-deduped ;;
  pythia410-*) sweep "$1" "naive dynamic-75" 0 --model EleutherAI/pythia-410m-deduped --learning-rate 2e-5 ;;
  t5-*)
    sweep "$1" "naive dynamic-75" 0 --model google-t5/t5-small --learning-rate 3e-4 --epochs 2 --train-limit 1600 --limit 500
    ;;
  *) echo "Unknown run $1" >&2 && return 1 ;;
  esac
}

[ $# -gt 0 ] || set -- "${all[@]}"
for name in "$@"; do
  train "$name"
  python -m benchmarks.results "$name" "$runs/$name"
done
