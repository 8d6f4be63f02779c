#!/usr/bin/env bash
# Runs scripts/zoo-parallel through an sshd of its own on the loopback address, interrupts it and resumes it.
# gguf-census must be on the PATH.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'kill "$(cat "$work/sshd.pid")"; rm -rf "$work"' EXIT
cd "$work"

port=$((20000 + $$ % 10000))
ssh-keygen -q -t ed25519 -N '' -f host
ssh-keygen -q -t ed25519 -N '' -f user
[ "$(id -u)" != 0 ] || mkdir -p /run/sshd
/usr/sbin/sshd -f /dev/null -h "$work/host" -p $port -o ListenAddress=127.0.0.1 -o "PidFile=$work/sshd.pid" \
    -o "AuthorizedKeysFile=$work/user.pub" -o StrictModes=no -o PasswordAuthentication=no -o UsePAM=yes
echo "[127.0.0.1]:$port $(cat host.pub)" >known_hosts
export SSH="ssh -F /dev/null -p $port -i $work/user -o UserKnownHostsFile=$work/known_hosts -o BatchMode=yes"

# It notes each model that it is asked for, and hangs at the third while the file `stall` exists.
cat >counting-census <<SCRIPT
#!/bin/sh
[ "\$1" != snapshot ] || echo "\$3" >>'$work/asked'
case \$3 in */c/*) while [ -e '$work/stall' ]; do sleep 0.1; done ;; esac
exec '$(command -v gguf-census)' "\$@"
SCRIPT
chmod +x counting-census
export GGUF_CENSUS=$work/counting-census JOBS=1

# One file name, and two different models.
folders=(a "b it's \$odd" c d)
models=("$root"/fixtures/*.gguf)
for i in "${!folders[@]}"; do
    mkdir -p "models/${folders[i]}"
    cp "${models[i % 2]}" "models/${folders[i]}/m.gguf"
    printf '127.0.0.1\t%s\r\n' "$work/models/${folders[i]}/m.gguf" >>list
done

touch stall asked
set -m
"$root/scripts/zoo-parallel" list run >/dev/null 2>&1 &
set +m
for _ in $(seq 300); do
    [ "$(wc -l <asked)" = 3 ] || sleep 0.1
done
kill -INT -- -$!
wait $! && exit 1
[ "$(find run/snapshots -type f | wc -l)" = 2 ]

rm stall
"$root/scripts/zoo-parallel" list run --by role --format csv | cut -d, -f2- >resumed.csv
gguf-census zoo models --by role --format csv | cut -d, -f2- | cmp - resumed.csv
[ "$(wc -l <asked)" = 5 ] # the first two were not read again
echo "zoo-parallel resumed, and gave the figures of one local run"
