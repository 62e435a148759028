#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace sparsefit {

/// Makes the heap keep what is freed. Touching a fresh page can cost microseconds, which is most of a small fit.
void retain_freed_memory();

/// Arrays made with this that reach `least_bytes` live in scratch files in `folder`, which the kernel can page out.
struct SpillSpace {
  std::string folder;
  std::size_t least_bytes;
};

/// Untyped memory that grows without copying once it is large, and then asks for huge pages.
class RawMemory {
 public:
  explicit RawMemory(const SpillSpace* spill = nullptr) : spill_(spill) {}
  RawMemory(RawMemory&& other) noexcept
      : start_(std::exchange(other.start_, nullptr)),
        capacity_(std::exchange(other.capacity_, 0)),
        spill_(other.spill_) {}
  RawMemory& operator=(RawMemory&& other) noexcept {
    std::swap(start_, other.start_);
    std::swap(capacity_, other.capacity_);
    std::swap(spill_, other.spill_);
    return *this;
  }
  RawMemory(const RawMemory&) = delete;
  RawMemory& operator=(const RawMemory&) = delete;
  ~RawMemory();

  /// Keeps the contents; throws std::bad_alloc.
  void grow(std::size_t bytes);
  [[nodiscard]] void* start() const { return start_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  /// Mapped memory comes zeroed from the kernel.
  [[nodiscard]] bool is_mapped() const;

 private:
  void* start_ = nullptr;
  std::size_t capacity_ = 0;
  const SpillSpace* spill_;
};

/// A vector for large arrays of plain values. New elements are left uninitialised.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { resize(size); }
  Buffer(std::size_t size, T value) : Buffer(size) { std::fill_n(data(), size, value); }
  explicit Buffer(std::span<const T> values) { append(values); }
  Buffer(Buffer&& other) noexcept : memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    std::swap(size_, other.size_);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  /// `spill` may be null. It must outlive any growth of the array.
  static Buffer in(const SpillSpace* spill, std::size_t size = 0) {
    Buffer buffer;
    buffer.memory_ = RawMemory(spill);
    buffer.resize(size);
    return buffer;
  }
  /// Large arrays cost nothing until their pages are touched.
  static Buffer zeros(std::size_t size, const SpillSpace* spill = nullptr) {
    Buffer buffer = in(spill, size);
    if (!buffer.memory_.is_mapped()) std::fill(buffer.begin(), buffer.end(), T{});
    return buffer;
  }

  void reserve(std::size_t size) {
    const std::size_t bytes = size * sizeof(T);
    if (bytes > memory_.capacity()) memory_.grow(std::max(bytes, memory_.capacity() + memory_.capacity() / 2));
  }
  void resize(std::size_t size) {
    reserve(size);
    size_ = size;
  }
  void clear() { size_ = 0; }
  void push_back(T value) {
    resize(size_ + 1);
    data()[size_ - 1] = value;
  }
  /// Adds `count` elements and returns the first.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void append(std::span<const T> values) { std::copy_n(values.data(), values.size(), extend(values.size())); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* data() { return static_cast<T*>(memory_.start()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.start()); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size_; }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }

 private:
  RawMemory memory_;
  std::size_t size_ = 0;
};

}  // namespace sparsefit
