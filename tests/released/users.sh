# shellcheck shell=bash disable=SC2154
# The `users` part of tests/compatibility. It hands today's libraries straight to rustc: a second cargo workspace would
# compile them and their dependencies again.

check_users() {
    local names=("${crates[@]}") packages=("${crates[@]/#/--package=}") name folder source example ran=0 checked=0
    if ((${#names[@]} == 0)); then
        names=("${!folders[@]}") packages=(--workspace)
        need_packages "software rendering" mesa-vulkan-drivers libvulkan1
    fi
    # Of two builds of a library, the optimised one is for programs and the other for build scripts. Building the
    # tests brings their dependencies.
    cargo build --locked --quiet "${packages[@]}" --lib --examples --tests --message-format=json-render-diagnostics |
        jq -rs 'map(select(.target.kind == ["lib"] and .profile.test == false)) | group_by(.target.name)[]
            | max_by([.profile.opt_level, .package_id]) | "\(.target.name)=\(.filenames[0])"' >"$work/libraries"
    rm -rf "$work/users"
    mkdir "$work/users"

    for name in "${names[@]}"; do
        folder=${folders[$name]}
        for source in "$folder"/examples/{*.rs,*/main.rs}; do
            example=${source%/main.rs} && example=$(basename "$example" .rs)
            case $example in
            cellars) run_user "$folder" "$source" "$example" results ;;
            build_time) run_user "$folder" "$source" "$example" 1000 ;;
            *) run_user "$folder" "$source" "$example" ;;
            esac
            ((++ran))
        done
        # cargo-semver-checks does not compare the types of arguments, results and fields. These tests use most of them.
        for source in "$folder"/tests/*/main.rs; do
            # The loom models include private source files.
            [[ $source == */loom/* ]] && continue
            compile_user "$folder" "$source" --test --emit=metadata -o "$work/users/tests.rmeta"
            ((++checked))
        done
    done
    if ((${#crates[@]} == 0)); then
        folder=$released/docs/tutorial
        run_user "$folder" "$folder/src/main.rs" tutorial "$released/engine/import/tests/import/blender/tortoise.glb" 20 bees.png
        [[ -s $work/users/bees.png ]] || fail "the released tutorial drew no picture"
        ((++ran))
    fi
    echo "ok: $ran released programs run unchanged, and $checked released test suites type-check"
}

# compile_user PACKAGE_FOLDER SOURCE RUSTC_ARGUMENT...: compiles with the libraries that the package's manifest names.
compile_user() {
    local folder=$1 source=$2 externs
    shift 2
    mapfile -t externs < <(sed -nE 's/^name = "(.*)"/^\1=/p; s/^([a-z0-9_-]+)(\.workspace)? = .*/^\1=/p' "$folder/Cargo.toml" |
        tr - _ | grep -f - "$work/libraries")
    CARGO_MANIFEST_DIR=$folder CARGO_TARGET_TMPDIR=$work/users rustc --edition 2024 --cap-lints allow "$source" \
        -L "dependency=$CARGO_TARGET_DIR/debug/deps" "${externs[@]/#/--extern=}" "$@" ||
        fail "the released ${source#"$released"/} no longer compiles"
}

# run_user PACKAGE_FOLDER SOURCE NAME ARGUMENT...
run_user() {
    local source=$2 program=$work/users/$3
    compile_user "$1" "$source" -C strip=debuginfo -o "$program"
    shift 3
    if ! (cd "$work/users" && "$program" "$@") >"$program.txt" 2>&1 || [[ ! -s $program.txt ]]; then
        cat "$program.txt" >&2
        fail "the released ${source#"$released"/} no longer runs"
    fi
}
