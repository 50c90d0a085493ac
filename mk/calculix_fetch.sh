#!/bin/sh
# calculix_fetch.sh source|decks FOLDER: unpacks Debian's source of calculix-ccx, or the decks of
# calculix-ccx-test, as FOLDER. apt gets a list of sources of its own, so the system's stay as they
# are, and root is not needed.
set -eu
work=$(realpath -m "$2.download")
rm -rf "$work" "$2"
mkdir -p "$work/lists/partial" "$work/cache"
trap 'rm -rf "$work"' EXIT

# Where the program comes from: "calculix-ccx | version | address suite/component ...".
write_sources() {
    apt-cache madison calculix-ccx |
        awk '$NF == "Packages" { sub("/", " ", $6); print "deb-src", $5, $6; exit }' >sources.list
    [ -s sources.list ] && return
    echo 'apt knows no calculix-ccx: run apt-get update, or set CALCULIX_SOURCE.' >&2
    exit 1
}

apt_get() {
    apt-get -qq -o APT::Sandbox::User="$(id -un)" "$@"
}

private_apt_get() {
    apt_get -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" "$@"
}

if [ "$1" = source ]; then
    (cd "$work" && write_sources && private_apt_get update &&
        private_apt_get source calculix-ccx >/dev/null)
    mv "$work"/calculix-ccx-*/ccx_*/src "$2"
else
    (cd "$work" && apt_get download calculix-ccx-test && dpkg-deb -x ./*.deb .)
    gunzip -r "$work/usr/share/doc/calculix-ccx-test/examples/test"
    mv "$work/usr/share/doc/calculix-ccx-test/examples/test" "$2"
fi
touch "$2"
