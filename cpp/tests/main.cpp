#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <ridgekit/ridgekit.hpp>

int main(int count, char** arguments) {
  constexpr int kSkipped = 77;
  try {
    std::printf("SIMD level: %s\n", ridgekit::simd_level());
  } catch (const ridgekit::Error& error) {
    std::printf("skipped: %s\n", error.what());
    return kSkipped;
  }
  return doctest::Context(count, arguments).run();
}
