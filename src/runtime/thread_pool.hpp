#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace sparsefit {

/// A limit on the threads that some work may use. Copies share it.
class ThreadPool {
 public:
  /// 0 means every usable core. Threads start only when there is parallel work.
  explicit ThreadPool(std::size_t threads = 0);

  /// Calls `work` with the loops of parallel.hpp confined to this pool.
  void run(const std::function<void()>& work) const;

 private:
  struct Arena;
  std::shared_ptr<Arena> arena_;
};

}  // namespace sparsefit
