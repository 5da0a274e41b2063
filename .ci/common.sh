# Sourced by every stage.
set -euo pipefail

work=$RIDGEKIT_CI_DIR
export PATH="$work/venv/bin:$PATH"

# Installs a list from pyproject.toml, named by its keys.
install_listed() {
  python - "$@" >"$work/requirements.txt" <<'PYTHON'
import functools, sys, tomllib
with open("pyproject.toml", "rb") as file:
    print(*functools.reduce(dict.__getitem__, sys.argv[1:], tomllib.load(file)), sep="\n")
PYTHON
  pip install --quiet -r "$work/requirements.txt"
}
