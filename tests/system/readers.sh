#!/usr/bin/env bash
# What we write, read by jq, sqlite3 and pandas. gguf-census must be on the PATH.
set -euo pipefail
fixtures=$(cd "$(dirname "$0")/../../fixtures" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for style in --sort-keys --compact-output --tab; do
    jq "$style" . "$fixtures/snapshot-v1.json" | gguf-census snapshot - | cmp - "$fixtures/snapshot-v1.json"
done

mkdir zoo
cp "$fixtures/synthetic-i2_s.gguf" 'zoo/=a, "b"; é.gguf'
cp "$fixtures/synthetic-tq2_0.gguf" $'zoo/line\nbreak\xff.gguf'
head -c 9000 "$fixtures/synthetic-i2_s.gguf" >zoo/cut.gguf
expected=$(jq '2 * ([.tensors[] | select(.type == "I2_S").zero] | add)' "$fixtures/snapshot-v1.json")
for format in csv json; do
    gguf-census zoo --by role --format $format zoo >zoo.$format 2>/dev/null || [ $? = 2 ]
done
[ "$(jq '[.rows[].zero] | add' zoo.json)" = "$expected" ]
[ "$(sqlite3 :memory: '.import --csv zoo.csv zoo' "select sum(zero) from zoo where status = 'ok'" 2>&1)" = "$expected" ]
[ "$(python3 -c 'import pandas; print(int(pandas.read_csv("zoo.csv").zero.sum()))')" = "$expected" ]
echo "jq, sqlite3 and pandas read the same figures"
