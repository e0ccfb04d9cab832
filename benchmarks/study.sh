#!/usr/bin/env bash
# The runs behind docs/results.md: benchmarks/study.sh [NAME ...]
# Each resumes where it stopped, and its scores are copied to docs/results/. With no names, it does them all.
set -euo pipefail
cd "$(dirname "$0")/.."
runs=${RUNS:-runs/study}

# Audits MiniLM in the regime that ends the run's name. It is trained first if need be.
audit_minilm() {
  local regime=${name#*-offenseval-}
  camo sweep offenseval --out "$runs/models" --regimes "$regime" --levels l3-v2 --limit 100
  camo audit "$runs/models/$regime/model" --name "$regime" --data offenseval --out "$out" "$@"
}

run() {
  local name=$1 corpus=${1#*-} out=$runs/$1
  local two=(--regimes naive dynamic-75) paper=(--levels l{1,2,3}-v{1,2} --attack-rows 100)
  local few=(--levels l3-v2 --attack-rows 100) fewer=(--levels l1-v1 --attack-rows 30)
  case $name in
  minilm-offenseval) camo sweep offenseval --out "$out" "${two[@]}" static-75 ;;
  minilm-constraint) camo sweep constraint --out "$out" "${two[@]}" ;;
  tiny-*)
    local tiny=(camo sweep "$corpus" --out "$out" --model google/bert_uncased_L-2_H-128_A-2 --learning-rate 3e-4)
    "${tiny[@]}" --regimes paper
    "${tiny[@]}" "${two[@]}" static-75 --seeds 1 2
    ;;
  pythia-constraint) camo sweep constraint --out "$out" --model EleutherAI/pythia-70m-deduped "${two[@]}" ;;
  t5-constraint)
    camo sweep constraint --out "$out" --model google-t5/t5-small "${two[@]}" \
      --learning-rate 3e-4 --epochs 2 --train-limit 1600 --limit 500
    ;;
  toxicbert-offenseval)
    camo audit unitary/toxic-bert --data offenseval --positive toxic --attack none --out "$out" \
      --levels l{1,2,3}-v{1,2} augly wild
    ;;
  guard-offenseval-naive) audit_minilm --guard "${paper[@]}" ;;
  guard-offenseval-robust) audit_minilm --guard --restore "${paper[@]}" ;;
  attack-offenseval-dynamic-75) audit_minilm "${few[@]}" ;;
  slips-*) audit_minilm --guard --levels typos --attack-levels typos ;;
  glyphs-*) audit_minilm --guard --levels l1-v1 --attack-rows 100 --attack-levels rare-glyphs l1-v2 l2-v2 smuggling wild ;;
  words1-*) audit_minilm --guard "${fewer[@]}" --attack-words 1 ;;
  words10-*) audit_minilm --guard "${fewer[@]}" --attack-words 10 ;;
  queries1000-*) audit_minilm --guard "${fewer[@]}" --attack-queries 1000 ;;
  labels-*) audit_minilm --guard "${fewer[@]}" --attack labels-only ;;
  guard-offenseval-toxicbert)
    camo audit unitary/toxic-bert --data offenseval --positive toxic --guard "${few[@]}" --limit 150 --attack-rows 20 --out "$out"
    ;;
  guard-offenseval-blocklist)
    mkdir -p "$runs" && python -m benchmarks.filters >"$runs/insults.txt"
    camo audit "$runs/insults.txt" --data offenseval --guard "${few[@]}" --out "$out"
    ;;
  guard-offenseval-uncalibrated)
    mkdir -p "$runs" && python -m benchmarks.filters >"$runs/insults.txt"
    python -c 'import sys, camo_datasets; camo_datasets.Guard(sys.argv[1] + ".txt").save(sys.argv[1])' "$runs/insults"
    camo audit "$runs/insults" --data offenseval "${few[@]}" --out "$out"
    ;;
  guard-constraint-tfidf) camo audit benchmarks.filters:tfidf --data constraint --guard "${few[@]}" --out "$out" ;;
  *) echo "Unknown run $name" >&2 && return 1 ;;
  esac
  cp "$out/results.json" "docs/results/$name.json"
}

[ $# -gt 0 ] || set -- $(basename -s .json docs/results/*.json)
for name in "$@"; do run "$name"; done
