# The README's test command, with the compiler's warnings as errors.
source .ci/common.sh

export SKBUILD_CMAKE_DEFINE=RIDGEKIT_WERROR=ON
pip install ".[test]"
python -m pytest
