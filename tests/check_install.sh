#!/usr/bin/env bash
# Installs Sightcast outside the checkout, from a wheel and from a git URL (so from the last
# commit), and runs each with the build's toolchain, every compiler and the network out of reach.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A build cache of its own, which is deleted before anything runs. Programs already compiled are
# copied in to save minutes; with FRESH=1 the toolchain is fetched and they are compiled again.
usual=$(cd "$repo" && python3 -c 'from installer.toolchain import cache_folder as f; print(f())')
export SIGHTCAST_BUILD_CACHE=$work/toolchain
mkdir toolchain
if [ -z "${FRESH:-}" ] && [ -d "$usual/programs" ]; then cp -r "$usual/programs" toolchain; fi

uv build --quiet --out-dir dist "$repo"
for source in wheel git; do
  uv venv --quiet "$source é"
  package=$([ $source = wheel ] && echo dist/*.whl || echo "git+file://$repo")
  uv pip install --quiet --python "$source é" --constraints "$repo/constraints.txt" "$package"
done
rm -rf toolchain

offline=()
if unshare --map-root-user --net true 2>/dev/null; then
  offline=("$(command -v unshare)" --map-root-user --net)
else
  echo "This system allows no network namespace, so the network stays within reach."
fi
for source in wheel git; do
  home="$work/home of $source é"
  mkdir "$home"
  for program in "$source é"/lib/*/site-packages/resources/bin/*; do
    if ldd "$program" | grep -E 'libtbb|libstdc|libgcc' | grep -v "$work"; then
      echo "$program uses a library from outside the installation"
      exit 1
    fi
  done
  run=(env -i "HOME=$home" PATH=/nonexistent LANG=C.UTF-8 "${offline[@]}" "$work/$source é/bin/sightcast")
  "${run[@]}" demo
  demo=$home/.local/share/sightcast/demo
  test -s "$demo/demo-report.pdf"
  "${run[@]}" --clinic "$demo" export contrast >contrast.csv
  grep -q ',hierarchical,' contrast.csv
  if grep -q 'Analysis failed' contrast.csv; then exit 1; fi
  echo "Installed from $source: ran Stan and wrote a report."
done
