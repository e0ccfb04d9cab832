#!/usr/bin/env bash
# The runs behind docs/results.md: benchmarks/study.sh [NAME ...]
# Each resumes where it stopped, and its scores are copied to docs/results/. With no names, it does them all.
# REGIMES and SEEDS narrow a sweep, and RUNS is where the run folders go.
set -euo pipefail
cd "$(dirname "$0")/.."
runs=${RUNS:-runs/study}
paper_levels=(--levels l{1,2,3}-v{1,2})
tiny=google/bert_uncased_L-2_H-128_A-2
bert=google-bert/bert-base-uncased

# sweep NAME REGIMES SEEDS [OPTION ...], where the name is MODEL-CORPUS.
sweep() {
  camo sweep "${1#*-}" --out "$runs/$1" --regimes ${REGIMES:-$2} --seeds ${SEEDS:-$3} "${@:4}"
}

train() {
  case $1 in
  minilm-offenseval) sweep "$1" "naive static-75 dynamic-75 robust" 0 ;;
  minilm-constraint) sweep "$1" "naive dynamic-75" 0 ;;
  minilmpaper-*) sweep "$1" "naive static-75 dynamic-75" 0 --recipe paper ;;
  bert-*) sweep "$1" "naive dynamic-75 robust" 0 --model $bert --learning-rate 3e-5 ;;
  bertpaper-*) sweep "$1" "naive static-75 dynamic-75" 0 --model $bert --recipe paper ;;
  tinypaper-*) sweep "$1" "naive static-75 dynamic-75" "0 1 2" --model $tiny --recipe paper ;;
  tiny-*)
    sweep "$1" paper 0 --model $tiny --learning-rate 3e-4
    sweep "$1" "naive dynamic-75 static-75" "1 2" --model $tiny --learning-rate 3e-4
    ;;
  pythia-*) sweep "$1" "naive dynamic-75" 0 --model EleutherAI/pythia-70m-deduped ;;
  t5-*)
    sweep "$1" "naive dynamic-75" 0 --model google-t5/t5-small --learning-rate 3e-4 --epochs 2 --train-limit 1600 --limit 500
    ;;
  *) echo "Unknown run $1" >&2 && return 1 ;;
  esac
}

# audit MODEL [OPTION ...], for the run KIND-CORPUS-WHAT.
audit() {
  camo audit "$1" --data "$corpus" --out "$runs/$name" "${@:2}"
}

# audit_trained FAMILY REGIME [OPTION ...]. The model is trained first if need be.
audit_trained() {
  local model=$runs/$1-$corpus/$2/model
  [ -d "$model" ] || REGIMES=$2 train "$1-$corpus"
  audit "$model" --name "$2" --guard "${@:3}"
}

run() {
  local name=$1 corpus what budget=(--levels l1-v1 --attack-rows 60)
  IFS=- read -r _ corpus what <<<"$name"
  case $name in
  guard-*-naive | guard-*-dynamic-75 | guard-*-robust)
    local options=(--levels l3-v2 --attack-rows 100)
    [ "$corpus" = constraint ] || options=("${paper_levels[@]}")
    [ "$what" != robust ] || options+=(--restore)
    audit_trained minilm "$what" "${options[@]}"
    ;;
  guard-*-bertnaive) audit_trained bert naive --levels l3-v2 ;;
  guard-*-bertrobust) audit_trained bert robust --levels l3-v2 --restore ;;
  guard-*-withheld)
    [ -f "$runs/withheld/restorer.json" ] || python -m benchmarks.withheld "$runs/withheld"
    audit "$runs/withheld" --name withheld --guard --restore "${paper_levels[@]}"
    ;;
  guard-*-toxicbert) audit unitary/toxic-bert --positive toxic --guard --restore "${paper_levels[@]}" ;;
  guard-*-blocklist | guard-*-uncalibrated)
    mkdir -p "$runs" && python -m benchmarks.filters >"$runs/insults.txt"
    if [ "$what" = blocklist ]; then
      audit "$runs/insults.txt" --guard --levels l3-v2
    else
      python -c 'import sys, camo_datasets; camo_datasets.Guard(sys.argv[1] + ".txt").save(sys.argv[1])' "$runs/insults"
      audit "$runs/insults" --levels l3-v2
    fi
    ;;
  guard-*-tfidf) audit benchmarks.filters:tfidf --guard --levels l3-v2 ;;
  slips-*) audit_trained minilm naive --levels typos --attack-levels typos ;;
  glyphs-*) audit_trained minilm naive --levels l1-v1 --attack-levels rare-glyphs l1-v2 l2-v2 smuggling wild ;;
  words1-*) audit_trained minilm naive "${budget[@]}" --attack-words 1 ;;
  words10-*) audit_trained minilm naive "${budget[@]}" --attack-words 10 ;;
  queries1000-*) audit_trained minilm naive "${budget[@]}" --attack-queries 1000 ;;
  labels-*) audit_trained minilm naive "${budget[@]}" --attack labels-only ;;
  *) train "$name" ;;
  esac
  cp "$runs/$name/results.json" "docs/results/$name.json"
}

[ $# -gt 0 ] || set -- $(basename -s .json docs/results/*.json)
for name in "$@"; do run "$name"; done
