# shellcheck shell=bash disable=SC2154
# The `programs` part of tests/compatibility. flags.txt and the JSON files beside this one are what `record_programs`
# saved from the released programs, so this part needs no git history.

check_programs() {
    local today=$work/programs fixture lost
    need_packages "software rendering" mesa-vulkan-drivers libvulkan1
    cargo build --locked --quiet --workspace --bins --examples
    rm -rf "$today"
    mkdir "$today"
    record_programs "$CARGO_TARGET_DIR/debug" "$today"

    lost=$(comm -23 <(sort tests/released/flags.txt) <(sort "$today/flags.txt"))
    [[ ! $lost ]] || fail "these released flags or values are gone:"$'\n'"$lost"
    for fixture in tests/released/*.json; do
        lost=$(comm -23 <(fields "$fixture") <(fields "$today/${fixture##*/}"))
        [[ ! $lost ]] || fail "these fields of $fixture are gone, or have another type:"$'\n'"$lost"
    done
    echo "ok: the $(wc -l <tests/released/flags.txt) released flags and values, and every report's fields, still exist"
}

# record_programs PROGRAM_FOLDER OUTPUT_FOLDER: saves the programs' flags, and a report of each kind.
record_programs() (
    local level=$PWD/engine/import/tests/import/blender/tortoise.glb command address server
    PATH=$1:$PATH
    cd "$2" || exit
    for command in groveback "groveback autoplay" groveback-server compare footprint \
        "hemiola preset "{build,show} "hemiola world "{check,map,convert} "hemiola nav solve"; do
        flags "$command"
    done >flags.txt

    groveback --offscreen --size 160x90 --frames 5 --scale 0.1 --preset "$level" --report game-1.json >log.txt
    hemiola preset show "$level" --json >preset-1.json
    compare budget --objects 100 --frames 5 --json compare-1.json >log.txt 2>&1

    groveback-server --listen 127.0.0.1:0 --scale 0.1 --seconds 60 --report server-1.json >server.txt &
    server=$!
    trap 'kill "$server" 2>/dev/null' EXIT
    until address=$(sed -n 's/^listening on //p' server.txt) && [[ $address ]]; do
        kill -0 "$server" || fail "the server did not start"
        sleep 0.1
    done
    groveback --headless --frames 150 --connect "$address" --report online-1.json >log.txt
    kill "$server"
    wait "$server"
    trap - EXIT
)

# Prints a line for each flag in a command's help, and for each value that the help lists.
flags() {
    $1 --help | awk -v command="$1" '
        /^ +(-[a-zA-Z], )?--[a-z]/ {
            flag = $1 ~ /^--/ ? $1 : $2
            print command, flag
            if ($1 != flag) print command, substr($1, 1, 2)
        }
        /^ +- [a-z0-9-]+(:|$)/ { sub(/:$/, "", $2); print command, flag, $2 }
        match($0, /possible values: [^]]*/) {
            count = split(substr($0, RSTART + 17, RLENGTH - 17), values, ", ")
            for (i = 1; i <= count; i++) print command, flag, values[i]
        }'
}

# Prints the path and the type of each field. The keys of lists, and of the maps named here, are data.
fields() {
    jq -r 'paths(. != null) as $path | [range($path | length) as $i
        | if ($path[$i] | type) == "number" or ($i > 0 and ($path[$i - 1] | IN("stats", "pack", "foliage_hashes")))
          then "*" else $path[$i] end] as $names
        | "\($names | join(".")): \(getpath($path) | type)"' "$1" | sort -u
}
