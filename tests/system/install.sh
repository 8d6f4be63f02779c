#!/usr/bin/env bash
# Installs the last commit from a clone and from both packages, and uses each away from the checkout. Needs root.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'dpkg --purge gguf-census >/dev/null 2>&1; rm -rf "$work"' EXIT
cd "$work"

git -c safe.directory='*' clone --quiet "file://$root" clone
cp clone/fixtures/synthetic-i2_s.gguf model.gguf
cp clone/fixtures/snapshot-v1.json clone/tests/system/count_zeros.c .
clone/scripts/run >first-run 2>&1
grep -q 'This is a synthetic model' first-run
cmake --build clone/build >/dev/null
cmake --install clone/build --prefix "$work/prefix" >/dev/null
cpack --config clone/build/CPackConfig.cmake -B packages >/dev/null
rm -rf clone

use() {
    local prefix=$1
    "$prefix/bin/gguf-census" snapshot model.gguf | cmp - snapshot-v1.json
    read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find "$prefix/lib" -name gguf-census.pc)") pkg-config --cflags --libs gguf-census)
    cc -Wall -Werror count_zeros.c "${flags[@]}" -o count_zeros
    [ "$(./count_zeros model.gguf)" = "$(jq '[.tensors[].zero] | add' snapshot-v1.json)" ]
}

use "$work/prefix"
tar -xzf packages/*.tar.gz
use "$(echo "$work"/gguf-census-*)"
dpkg --install packages/*.deb >/dev/null
use /usr

# Every option of the help is in the man page and in what each shell offers.
share=prefix/share
manual=$(MANWIDTH=200 man --warnings -l $share/man/man1/gguf-census.1 2>warnings)
[ ! -s warnings ]
zsh -n $share/zsh/site-functions/_gguf-census
for command in census snapshot diff check zoo simulate types; do
    in_bash=$(bash -c ". $share/bash-completion/completions/gguf-census
        COMP_WORDS=(gguf-census $command --) COMP_CWORD=2; _gguf_census; echo \"\${COMPREPLY[*]}\"")
    in_fish=$(fish -c "source $share/fish/vendor_completions.d/gguf-census.fish; complete -C 'gguf-census $command --'")
    for option in $(gguf-census $command --help | grep -oE '^  (-., )?--[a-z-]+' | grep -oE -- '--.*'); do
        for text in "$manual" "$in_bash" "$in_fish" "$(cat $share/zsh/site-functions/_gguf-census)"; do
            grep -qF -- "$option" <<<"$text" || { echo "$command $option is missing from: $text" && exit 1; }
        done
    done
done
echo "installed from a clone, a .tar.gz and a .deb"
