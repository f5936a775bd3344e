#!/bin/sh
# Builds the release archive in the folder given, or in target/, and prints its path.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
out=${1:-$root/target}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

case $(uname -s) in
Linux) system=linux ;;
Darwin) system=macos ;;
*) system=windows ;;
esac
cargo install --locked --no-track --path "$root/cli" --root "$stage" >&2
name=$("$stage/bin/tilepipe" --version | tr ' ' -)-$(uname -m)-$system

mkdir -p "$out"
mv "$stage/bin" "$stage/$name"
"$stage/$name/tilepipe" manifest --into "$stage/$name" >/dev/null
cp "$root"/LICENSE-* "$stage/$name"
# Our own crates are those that Cargo shows with a path.
cargo tree --locked --manifest-path "$root/cli/Cargo.toml" --edges normal,no-proc-macro --prefix none --format '{p}: {l}' |
  grep -v -e '(\*)' -e '[/\\].*):' | sort -u >"$stage/$name/DEPENDENCIES"
tar -C "$stage" --owner=0 --group=0 -czf - "$name" >"$out/$name.tar.gz"
printf '%s\n' "$out/$name.tar.gz"
