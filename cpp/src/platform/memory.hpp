#pragma once

#include "ridgekit/fit.hpp"

namespace ridgekit {

// While this lives, the thread's small Buffers come from `pool` and go back to it.
class PoolScope {
 public:
  explicit PoolScope(detail::Pool& pool);
  PoolScope(const PoolScope&) = delete;
  ~PoolScope();

 private:
  detail::Pool* outer_;
};

}  // namespace ridgekit
