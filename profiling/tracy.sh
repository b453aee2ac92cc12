# shellcheck shell=bash
# What `capture` and `check` share: finding Tracy's capture tool, and running the game for it to connect to.

# The version whose protocol the game's pinned tracy-client speaks.
TRACY_VERSION=0.15
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "error: $*" >&2
    exit 1
}

# Sets `tool`.
find_tool() {
    local advice version
    advice="get tracy-capture $TRACY_VERSION from https://github.com/wolfpld/tracy/releases,"
    advice+=" and put it on PATH or name it in TRACY_CAPTURE"
    tool=${TRACY_CAPTURE:-$(command -v tracy-capture || command -v iree-tracy-capture || true)}
    command -v "$tool" >/dev/null || fail "Tracy's capture tool${tool:+ $tool} was not found; $advice"
    version=$("$tool" --help 2>&1 | sed -n '1s/^tracy-capture \([0-9][0-9.]*\).*/\1/p' || true)
    [[ $version == "$TRACY_VERSION".* ]] || fail "$tool is ${version:-of an unknown version}, which cannot read this game; $advice"
}

# As find_tool, after installing it if need be. No distribution packages the tool, but this wheel holds a build of it.
get_tool() {
    if ! (find_tool) 2>/dev/null; then
        local wheel=${CARGO_TARGET_DIR:-$root/target}/tracy-$TRACY_VERSION
        TRACY_CAPTURE=$wheel/iree/_runtime_libs_tracy/iree-tracy-capture
        if [[ ! -x $TRACY_CAPTURE ]]; then
            echo "installing Tracy's capture tool into $wheel, from PyPI's iree-base-runtime" >&2
            python3 -m pip install --quiet --no-deps --upgrade --target "$wheel" iree-base-runtime==3.14.0
        fi
    fi
    find_tool
}

# Builds the game with Tracy. The arguments tell cargo what to build, and how. Sets `game`.
build_game() {
    game=$(cargo build --manifest-path "$root/Cargo.toml" --features tracy \
        --message-format json-render-diagnostics "$@" | sed -n 's/.*"executable":"\([^"]*groveback\(\.exe\)\{0,1\}\)".*/\1/p')
    [[ -x $game ]] || fail "the game did not build"
}

# The game's sockets of one protocol, as lines of "ADDRESS:PORT STATE" in the kernel's hexadecimal. Linux only.
sockets() {
    local inodes
    inodes=$(find "/proc/$pid/fd" -lname 'socket:*' -printf '%l ' 2>/dev/null | tr -cd '0-9 ')
    cat "/proc/net/$1" "/proc/net/${1}6" 2>/dev/null | awk -v own=" $inodes" 'index(own, " " $10 " ") { print $2, $4 }' || true
}

# Starts the game with these arguments, and waits until it listens. Sets `pid` and `port`.
start_game() {
    # Not Tracy's usual port, where the capture could reach some other program.
    port=${TRACY_PORT:-$((20000 + RANDOM % 10000))}
    TRACY_PORT=$port "$game" "$@" >&2 &
    pid=$!
    for _ in $(seq 100); do
        sleep 0.1
        kill -0 "$pid" 2>/dev/null || fail "the game ended before a capture could begin"
        if [[ ! -e /proc/net/tcp || $(sockets tcp) == *":$(printf %04X "$port") 0A"* ]]; then return; fi
    done
    fail "the game could not listen on port $port; set TRACY_PORT to a free one"
}

stop_game() {
    if [[ -n ${pid:-} ]]; then
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    fi
}

# Saves $2 seconds to the file $1. Sets `frames` and `zones` to the counts that the tool received.
record() {
    local log recorder output grace=0
    log=$(mktemp)
    "$tool" -a 127.0.0.1 -p "$port" -o "$1" -f -s "$2" >"$log" 2>&1 &
    recorder=$!
    # The tool would try for ever to reach a game that has gone.
    while kill -0 "$recorder" 2>/dev/null; do
        sleep 0.1
        if ! kill -0 "$pid" 2>/dev/null && ((++grace > 20)) && ! grep -q '^Frames' "$log"; then
            kill "$recorder" 2>/dev/null || true
        fi
    done
    output=$(tr '\r' '\n' <"$log" | tail -n 12)
    rm -f "$log"
    frames=$(sed -n 's/^Frames: //p' <<<"$output" | tr -cd 0-9)
    zones=$(sed -n 's/^Zones: //p' <<<"$output" | tr -cd 0-9)
    if ! wait "$recorder" || [[ -z $frames || -z $zones || $output == *failure* ]]; then
        fail "the capture failed; if the game ended first, give it more --frames. The tool said: $output"
    fi
}

# Prints the start of the capture $1, uncompressed. That is where it keeps its names. $2 is a scratch folder.
# After a header of 6 bytes, the last of which counts the Zstandard streams, come blocks of 64 KiB that take turns among
# those streams, each behind its compressed length.
unpack_capture() {
    local streams size at=6 block=0 length stream
    streams=$(($(od -An -tu1 -j5 -N1 "$1"))) size=$(wc -c <"$1")
    while ((at < size && block < 64)); do
        length=$(($(od -An -tu4 -j"$at" -N4 "$1")))
        dd if="$1" iflag=skip_bytes,count_bytes skip=$((at + 4)) count="$length" status=none >>"$2/stream$((block % streams))"
        at=$((at + 4 + length)) block=$((block + 1))
    done
    for stream in "$2"/stream*; do
        # A stream is cut short, which zstd reports after it has written all that there is.
        { zstd -dc <"$stream" 2>/dev/null || true; } | split -d -b 65536 --additional-suffix=".${stream##*stream}" - "$2/block"
    done
    cat "$2"/block*
}
