# The C++ library under GCC: its tests at each SIMD level, then the examples against an installed copy.
source .ci/common.sh

for shared in ON OFF; do
  build_library gcc -DBUILD_SHARED_LIBS=$shared
  prefix=$work/installed-shared-$shared
  "$tools/bin/cmake" --install "$work/gcc" --prefix "$prefix" >/dev/null
  test -s "$prefix/share/doc/ridgekit/THIRD_PARTY_NOTICES.md"
  for project in examples examples/c; do
    build "$project-shared-$shared" "cpp/$project" -DCMAKE_PREFIX_PATH="$prefix" \
      -DCMAKE_C_FLAGS="-Wall -Wextra -Wpedantic -Werror"
    run_tests "$project-shared-$shared"
  done
done
run_tests gcc
