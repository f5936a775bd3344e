#!/bin/sh
# Builds the release archive in the folder given, or in target/, and prints its path.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$root/target}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

cargo install --locked --no-track --path "$root/cli" --root "$stage" >&2
# The command unpacks the very library that it carries, beside a manifest that names it by a relative path.
manifest=$(XDG_CACHE_HOME="$stage/cache" "$stage/bin/tilepipe" manifest)
name=$("$stage/bin/tilepipe" --version | tr ' ' -)-$(uname -m)-linux

mkdir -p "$stage/$name" "$out"
install -m 755 "$stage/bin/tilepipe" "$stage/$name"
install -m 644 "$(dirname "$manifest")"/* "$root"/LICENSE-* "$stage/$name"
tar -C "$stage" --owner=0 --group=0 -czf - "$name" >"$out/$name.tar.gz"
printf '%s\n' "$out/$name.tar.gz"
