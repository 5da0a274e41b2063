# The C++ tests under Clang's sanitizers at each SIMD level, and a short run of the formula fuzzer.
source .ci/common.sh

export CC=clang-19 CXX=clang++-19
export OPENBLAS_NUM_THREADS=1  # it is not instrumented, so its own threads would look like races
export TSAN_OPTIONS=halt_on_error=1 UBSAN_OPTIONS=print_stacktrace=1
flags="-O1 -gline-tables-only -fno-sanitize-recover=all"

build_library address -DCMAKE_BUILD_TYPE=None -DRIDGEKIT_FUZZ=ON -DCMAKE_CXX_FLAGS="$flags \
  -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-coverage=trace-cmp \
  -DRIDGEKIT_ADDRESS_SANITIZER -D_GLIBCXX_ASSERTIONS"
run_tests address

mkdir -p "$work/corpus"
"$work/address/cpp/fuzz/ridgekit_fuzz_formula" -seed=1 -runs=300000 -timeout=20 -verbosity=0 -print_funcs=0 \
  -dict=cpp/fuzz/formula.dict -artifact_prefix="$work/" "$work/corpus" cpp/fuzz/seeds

# Linked statically, ThreadSanitizer's operator new would clash with that of the allocation tests.
runtime=$(dirname "$($CXX -print-file-name=libclang_rt.tsan-x86_64.so)")
build_library thread -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags -fsanitize=thread" \
  -DCMAKE_EXE_LINKER_FLAGS="-shared-libsan -Wl,-rpath,$runtime"
run_tests thread
