# System packages, and an empty virtual environment.
source .ci/common.sh

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
  g++ git texlive-latex-base texlive-latex-recommended >/dev/null
python3 -m venv "$work/venv"
