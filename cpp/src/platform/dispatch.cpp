// Picks the kernels for this CPU, once.
#include <cstdlib>
#include <string_view>

#include "kernels/kernels.hpp"
#include "platform/message.hpp"
#include "ridgekit/runtime.hpp"

namespace ridgekit {

namespace baseline {
void install(Kernels& table);
}
namespace avx2 {
void install(Kernels& table);
}
namespace avx512 {
void install(Kernels& table);
}

namespace {

struct Level {
  const char* name;
  bool supported;
  void (*install)(Kernels&);
};

Kernels select_kernels() {
#ifdef RIDGEKIT_X86_LEVELS
  __builtin_cpu_init();
  const Level levels[] = {
      {"avx512",
       __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512vl"),
       avx512::install},
      {"avx2", __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"), avx2::install},
      {"baseline", true, baseline::install}};
#elif defined(__aarch64__)
  const Level levels[] = {{"neon", true, baseline::install}, {"baseline", true, baseline::install}};
#else
  const Level levels[] = {{"baseline", true, baseline::install}};
#endif
  const char* variable = std::getenv("RIDGEKIT_SIMD");
  const std::string_view wanted = variable ? variable : "";
  std::string offered;
  for (const Level& level : levels) {
    if (!level.supported) continue;
    if (wanted.empty() || wanted == level.name) {
      Kernels table{};
      table.level = level.name;
      level.install(table);
      return table;
    }
    offered += message(offered.empty() ? "" : ", ", level.name);
  }
  fail(Status::invalid_argument, "RIDGEKIT_SIMD is '", wanted, "', but this CPU offers ", offered);
}

}  // namespace

const Kernels& kernels() {
  static const Kernels table = select_kernels();
  return table;
}

const char* simd_level() { return kernels().level; }

}  // namespace ridgekit
