# shellcheck shell=bash disable=SC2154
# The `formats` part of tests/compatibility. The crates' own tests open the fixtures.

check_formats() {
    local format version cell fixture fixtures folder number count=0
    # shellcheck disable=SC2016
    while IFS='|' read -r format version cell; do
        mapfile -t fixtures < <(grep -o '`[^`]*`' <<<"$cell" | tr -d '`')
        folder=$(dirname "${fixtures[0]:-.}")
        for ((number = 1; number <= version; number++)); do
            fixture=$(printf '%s\n' "${fixtures[@]}" | grep -E -m1 -- "-$number(\.|/|$)") ||
                fail "docs/formats.md names no fixture for version $number of the $format"
            [[ $fixture == */* ]] || fixture=$folder/$fixture
            [[ -s $fixture ]] || fail "$fixture, the fixture for version $number of the $format, is missing"
            ((++count))
        done
    done < <(format_table <docs/formats.md)
    ((count)) || fail "docs/formats.md has no table of formats"
    echo "ok: all $count versions of the stored formats have a fixture"

    [[ $has_history ]] || return 0
    while IFS='|' read -r format _; do
        format_table <docs/formats.md | grep "^$format|" >/dev/null || fail "docs/formats.md has lost the $format"
    done < <(format_table <"$released/docs/formats.md")
    git diff --stat --exit-code --no-renames --diff-filter=DM "$release" -- \
        '*/tests/*format-[0-9]*' '*/tests/*version-[0-9]*' || fail "those released fixtures have changed"
    echo "ok: the released fixtures are unchanged"
}

# From the table at the top of docs/formats.md, prints lines of NAME|VERSION|FIXTURES.
format_table() {
    sed -nE 's/^\| \[([^]]+)\]\([^)]*\) \| ([0-9]+) \| .* \| (.*) \|$/\1|\2|\3/p'
}
