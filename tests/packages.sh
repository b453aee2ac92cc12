# shellcheck shell=bash
# Installs system packages, for tests/run and .ci/run.

# need_packages PURPOSE PACKAGE...: on Debian or Ubuntu, installs those that are missing, and says so first.
# Elsewhere, lists them.
need_packages() {
    local purpose=$1 package missing=() as_root=()
    shift
    if ! command -v apt-get >/dev/null; then
        echo "For $purpose, this needs your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get, for $purpose: ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq || echo "The package lists could not all be updated; trying those at hand." >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}
