# shellcheck shell=bash disable=SC2154
# The `programs` part of tests/compatibility. The lists in programs/ are what `record_programs` saved from the released
# programs, so this part needs no git history.

check_programs() {
    local today=$work/programs list promised lost
    need_packages "software rendering" mesa-vulkan-drivers libvulkan1
    cargo build --locked --quiet --workspace --bins --examples
    rm -rf "$today"
    mkdir "$today"
    record_programs "$CARGO_TARGET_DIR/debug" "$today"

    for list in "$today"/*.list; do
        promised=tests/released/programs/${list##*/}
        [[ -s $promised ]] || fail "$promised is missing"
        lost=$(comm -23 <(sort "$promised") <(sort "$list"))
        [[ ! $lost ]] || fail "these lines of $promised no longer hold:"$'\n'"$lost"
    done
    echo "ok: the $(cat tests/released/programs/*.list | wc -l) released flags, values and fields of reports still exist"
}

# record_programs PROGRAM_FOLDER OUTPUT_FOLDER: lists the programs' flags, and the fields of each kind of report.
record_programs() (
    local level=$PWD/engine/import/tests/import/blender/tortoise.glb command address server report
    PATH=$1:$PATH
    cd "$2" || exit
    for command in groveback "groveback autoplay" groveback-server compare footprint \
        "hemiola preset "{build,show} "hemiola world "{check,map,convert} "hemiola nav solve"; do
        flags "$command"
    done >flags.list

    groveback --offscreen --size 160x90 --frames 5 --scale 0.1 --preset "$level" --report game.json >log.txt
    hemiola preset show "$level" --json >preset.json
    compare budget --objects 100 --frames 5 --json compare.json >log.txt 2>&1

    groveback-server --no-save --listen 127.0.0.1:0 --scale 0.1 --seconds 60 --report server.json >server.txt &
    server=$!
    trap 'kill "$server" 2>/dev/null' EXIT
    until address=$(sed -n 's/^listening on //p' server.txt) && [[ $address ]]; do
        kill -0 "$server" || fail "the server did not start"
        sleep 0.1
    done
    groveback --headless --frames 150 --connect "$address" --report online.json >log.txt
    kill "$server"
    wait "$server"
    trap - EXIT
    for report in *.json; do
        fields "$report" >"${report%.json}.list"
    done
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

# Prints the path and the type of each field. The keys of lists, and of the maps named here, are data. All of the `stats`
# have the same fields, so one of them stands for the rest.
fields() {
    jq -r 'paths(. != null) as $path | select($path[0] != "stats" or ($path | length) < 3 or $path[1] == "frame/whole")
        | [range($path | length) as $i
        | if ($path[$i] | type) == "number" or ($i > 0 and ($path[$i - 1] | IN("pack", "foliage_hashes")))
          then "*" else $path[$i] end] as $names
        | "\($names | join(".")): \(getpath($path) | type)"' "$1" | sort -u
}
