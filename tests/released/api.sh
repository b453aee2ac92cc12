# shellcheck shell=bash disable=SC2154
# The `api` part of tests/compatibility.

check_api() {
    local names=("${crates[@]}") missing=() broken=() name file
    ((${#names[@]})) || names=("${!folders[@]}")
    # Optimising the tool would take longer than all its runs.
    command -v cargo-semver-checks >/dev/null ||
        cargo install --locked --debug --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0' \
            cargo-semver-checks@0.51.0

    # The format of the descriptions depends on the compiler.
    local baseline
    baseline=$work/api-$(rustc --version | cut -d' ' -f2)
    for name in "${names[@]}"; do
        [[ -f $baseline/${name//-/_}.json ]] || missing+=("$name")
    done
    if ((${#missing[@]})); then
        # Both trees share the dependencies in one target folder. A version of its own keeps this one's crates apart.
        sed -i.bak 's/^version = "0.1.0"/version = "0.1.0+released"/' "$released/Cargo.toml"
        (cd "$released" && describe_api "$baseline" "${missing[@]}")
    fi
    describe_api "$work/api" "${names[@]}"

    for name in "${names[@]}"; do
        file=${name//-/_}.json
        echo "$name:"
        cargo semver-checks --release-type minor --baseline-rustdoc "$baseline/$file" --current-rustdoc "$work/api/$file" ||
            broken+=("$name")
    done
    ((${#broken[@]} == 0)) || fail "the public API has broken in ${broken[*]}"
    echo "ok: the public API holds in ${names[*]}"
}

# describe_api FOLDER CRATE...: saves rustdoc's JSON for each crate. The tool could do this, but it would build every
# dependency again for each crate and version.
describe_api() {
    local folder=$1 name
    shift
    mkdir -p "$folder"
    # JSON output is unstable. Only rustdoc gets the variable that allows it, or cargo would rebuild everything.
    printf '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n' >"$work/rustdoc"
    chmod +x "$work/rustdoc"
    RUSTDOC=$work/rustdoc \
        RUSTDOCFLAGS="-Zunstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow" \
        cargo doc --quiet --lib --no-deps "${@/#/--package=}"
    for name in "${@//-/_}"; do
        mv "$CARGO_TARGET_DIR/doc/$name.json" "$folder"
    done
}
