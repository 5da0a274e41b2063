# The README's test command in a fresh virtual environment, with the compiler's warnings as errors.
source .ci/common.sh

python3 -m venv --clear "$work/venv"
source "$work/venv/bin/activate"
export SKBUILD_CMAKE_DEFINE=RIDGEKIT_WERROR=ON
pip install ".[test]"
python -m pytest
