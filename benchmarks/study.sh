#!/usr/bin/env bash
# The runs behind docs/results.md: benchmarks/study.sh [NAME ...]
# Each resumes where it stopped, and its scores are copied to docs/results/. With no names, it does them all.
set -euo pipefail
cd "$(dirname "$0")/.."
runs=${RUNS:-runs/study}

run() {
  local name=$1 corpus=${1#*-} out=$runs/$1
  local three=(--regimes naive dynamic-75 robust)
  case $name in
  minilm-offenseval) camo sweep offenseval --out "$out" "${three[@]}" static-75 ;;
  minilm-constraint) camo sweep constraint --out "$out" "${three[@]}" ;;
  tiny-*)
    local tiny=(camo sweep "$corpus" --out "$out" --model google/bert_uncased_L-2_H-128_A-2 --learning-rate 3e-4)
    "${tiny[@]}" --regimes paper robust
    "${tiny[@]}" "${three[@]}" static-75 --seeds 1 2
    ;;
  pythia-constraint) camo sweep constraint --out "$out" --model EleutherAI/pythia-70m-deduped "${three[@]}" ;;
  t5-constraint)
    camo sweep constraint --out "$out" --model google-t5/t5-small "${three[@]}" \
      --learning-rate 3e-4 --epochs 2 --train-limit 1600 --limit 500
    ;;
  attack-*)
    corpus=${corpus%%-*}
    local attack=(camo audit "$runs/minilm-$corpus/${name#"attack-$corpus-"}/model" --data "$corpus" --attack guided)
    [ "$corpus" = offenseval ] || attack+=(--limit 600)
    "${attack[@]}" --levels wild --out "$out"
    ;;
  withheld-offenseval)
    python -c 'import sys; from camo_datasets import Restorer, audit
audit(sys.argv[1], "offenseval", restore=Restorer(alphabets=False), name="robust", out=sys.argv[2])' \
      "$runs/minilm-offenseval/robust/model" "$out"
    ;;
  toxicbert-offenseval) camo audit unitary/toxic-bert --data offenseval --positive toxic --restore --out "$out" ;;
  *) echo "Unknown run $name" >&2 && return 1 ;;
  esac
  cp "$out/results.json" "docs/results/$name.json"
}

[ $# -gt 0 ] || set -- {minilm,tiny}-{offenseval,constraint} {pythia,t5}-constraint \
  attack-{offenseval,constraint}-{naive,dynamic-75,robust} attack-offenseval-static-75 {withheld,toxicbert}-offenseval
for name in "$@"; do run "$name"; done
