# Free-threaded Python, with the GIL off: the tests of threads, of fork and exit, and of fits.
source .ci/common.sh

home=$work/free-threaded
rm -rf "$home"
micromamba create --yes --root-prefix "$work/mamba" --prefix "$home" --override-channels --channel conda-forge \
  python-freethreading=3.14 pip >/dev/null

# One SIMD level is enough. This is also the one build without ccache, and so with precompiled headers.
"$home/bin/python" -m pip install --quiet --no-compile . hypothesis mpmath pytest threadpoolctl \
  -Ccmake.define.RIDGEKIT_WERROR=ON -Ccmake.define.RIDGEKIT_SIMD_LEVELS=baseline
# A module that turned the GIL on would warn, and warnings are errors.
"$home/bin/python" -m pytest --quiet -p no:cacheprovider tests/support/test_{lazy,process,runtime,threads}.py \
  tests/model/test_fit.py
