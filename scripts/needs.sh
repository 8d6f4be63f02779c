# shellcheck shell=sh
# What scripts/run and scripts/test share. Set `root` first.

# install_package WHAT DEBIAN_NAME FEDORA_NAME ALPINE_NAME OTHER_NAME
install_package() {
    if command -v apt-get >/dev/null; then
        install="apt-get update -qq && apt-get install -y $2"
    elif command -v dnf >/dev/null; then
        install="dnf install -y $3"
    elif command -v apk >/dev/null; then
        install="apk add $4"
    elif command -v pacman >/dev/null; then
        install="pacman -S --noconfirm $5"
    elif command -v brew >/dev/null; then
        echo "$1 is missing. Installing it with: brew install $5" >&2
        brew install "$5" >&2
        return
    else
        echo "$1 is missing, and this system's package manager is none that this script knows." >&2
        exit 2
    fi
    if [ "$(id -u)" = 0 ]; then
        as_root=
    elif sudo -n true 2>/dev/null; then
        as_root=sudo
    else
        echo "$1 is missing. Install it with: sudo sh -c '$install'" >&2
        exit 2
    fi
    echo "$1 is missing. Installing it with: ${as_root:+sudo }sh -c '$install'" >&2
    $as_root sh -c "$install" </dev/null >&2
}

need_cmake() {
    command -v cmake >/dev/null || install_package CMake "cmake make" "cmake make" "cmake make" cmake
}

need_cmocka() {
    for prefix in /usr /usr/local /opt/homebrew; do
        [ ! -f "$prefix/include/cmocka.h" ] || return 0
    done
    install_package cmocka libcmocka-dev libcmocka-devel cmocka-dev cmocka
}

cores() {
    getconf _NPROCESSORS_ONLN
}

# build FOLDER TARGET [CMAKE_OPTION...]    quiet unless it fails
build() {
    folder=$1 target=$2
    shift 2
    [ -x "$folder/gguf-census" ] || echo "Building in $folder, which takes a minute the first time." >&2
    log=$({ cmake -S "${root:?}" -B "$folder" "$@" && cmake --build "$folder" -t "$target" -j "$(cores)"; } 2>&1) ||
        { echo "$log" >&2 && exit 2; }
}
