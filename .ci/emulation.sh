# Other processors, under QEMU. Follows the library stage, whose binary it runs.
source .ci/common.sh

# expect_level LEVEL COMMAND...: the tests must pass, at the level that the library picks by itself.
expect_level() {
  "${@:2}" | tee "$work/emulated.log"
  grep -qx "SIMD level: $1" "$work/emulated.log"
}

# OpenBLAS would take qemu64, which has only SSE3, for an Opteron and use 3DNow! instructions that it lacks.
export OPENBLAS_CORETYPE=Prescott OPENBLAS_NUM_THREADS=1
tests=$work/gcc/cpp/tests/ridgekit_tests
expect_level baseline qemu-x86_64 -cpu qemu64 "$tests"
expect_level avx2 qemu-x86_64 -cpu max,-avx512f "$tests"

CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ build_library arm \
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DRIDGEKIT_SYSTEM_LAPACK=OFF
arm=(qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu)
expect_level neon "${arm[@]}" "$work/arm/cpp/tests/ridgekit_tests" --test-suite-exclude=lapack
expect_level neon "${arm[@]}" "$work/arm/cpp/tests/ridgekit_allocation_tests"
