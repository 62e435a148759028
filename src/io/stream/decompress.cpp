#include "io/stream/decompress.hpp"

#include <bzlib.h>
#include <fmt/format.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <climits>
#include <new>
#include <vector>

namespace sparsefit {
namespace {

using State = Decoder::State;

/// zlib, bzip2 and lzma name their four stream fields alike.
template <class Stream, class Run>
int pump(Stream& stream, std::span<char>& in, std::span<char>& out, const Run& run) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(in.data());
  stream.avail_in = static_cast<unsigned>(in.size());
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = static_cast<unsigned>(out.size());
  const int result = run();
  in = in.last(stream.avail_in);
  out = out.last(stream.avail_out);
  return result;
}

class Gzip final : public Decoder {
 public:
  Gzip() {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }
  [[nodiscard]] std::string_view name() const override { return "gzip"; }
  State decode(std::span<char>& in, std::span<char>& out) override {
    const int result = pump(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (result == Z_MEM_ERROR) return State::out_of_memory;
    if (result != Z_STREAM_END) return result == Z_OK || result == Z_BUF_ERROR ? State::inside : State::damaged;
    inflateReset(&stream_);
    return State::at_end;
  }

 private:
  z_stream stream_{};
};

class Bzip2 final : public Decoder {
 public:
  Bzip2() { start(); }
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }
  [[nodiscard]] std::string_view name() const override { return "bzip2"; }
  State decode(std::span<char>& in, std::span<char>& out) override {
    const int result = pump(stream_, in, out, [&] { return BZ2_bzDecompress(&stream_); });
    if (result == BZ_MEM_ERROR) return State::out_of_memory;
    if (result != BZ_STREAM_END) return result == BZ_OK ? State::inside : State::damaged;
    BZ2_bzDecompressEnd(&stream_);
    start();
    return State::at_end;
  }

 private:
  void start() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  bz_stream stream_{};
};

class Xz final : public Decoder {
 public:
  Xz() { start(); }
  ~Xz() override { lzma_end(&stream_); }
  [[nodiscard]] std::string_view name() const override { return "xz"; }
  State decode(std::span<char>& in, std::span<char>& out) override {
    const int result = pump(stream_, in, out, [&] { return lzma_code(&stream_, LZMA_RUN); });
    if (result == LZMA_MEM_ERROR) return State::out_of_memory;
    if (result != LZMA_STREAM_END) return result == LZMA_OK ? State::inside : State::damaged;
    start();
    return State::at_end;
  }

 private:
  void start() {
    if (lzma_stream_decoder(&stream_, UINT64_MAX, 0) != LZMA_OK) throw std::bad_alloc();
  }
  lzma_stream stream_{};
};

class Zstd final : public Decoder {
 public:
  Zstd() {
    if (stream_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(stream_, ZSTD_d_windowLogMax, 31);  // accepts files made with `zstd --long`
  }
  ~Zstd() override { ZSTD_freeDStream(stream_); }
  [[nodiscard]] std::string_view name() const override { return "zstd"; }
  State decode(std::span<char>& in, std::span<char>& out) override {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(stream_, &target, &source);
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return State::out_of_memory;
    if (ZSTD_isError(result) != 0) return State::damaged;
    return result == 0 ? State::at_end : State::inside;
  }

 private:
  ZSTD_DStream* stream_ = ZSTD_createDStream();
};

class DecompressedSource final : public ByteSource {
 public:
  DecompressedSource(std::unique_ptr<ByteSource> source, std::unique_ptr<Decoder> decoder)
      : source_(std::move(source)), decoder_(std::move(decoder)) {}

  std::size_t read(std::span<char> out) override {
    out = out.first(std::min<std::size_t>(out.size(), INT_MAX));  // the libraries count in 32 bits
    std::span<char> room = out;
    while (room.size() == out.size()) {
      if (state_ == State::damaged) fail("damaged");
      if (state_ == State::out_of_memory) {
        throw BrokenStream{
            fmt::format("out of memory for the window of the {} stream. Free some or raise the limit, or compress the "
                        "file at a lower level.",
                        decoder_->name())};
      }
      if (pending_.empty()) pending_ = std::span(input_).first(source_->read(input_));
      const bool exhausted = pending_.empty();
      if (state_ == State::at_end) {
        if (exhausted) return 0;
        while (!pending_.empty() && pending_[0] == 0) pending_ = pending_.subspan(1);  // padding between streams
        if (pending_.empty()) continue;
      }
      state_ = decoder_->decode(pending_, room);
      if (exhausted && state_ == State::inside && room.size() == out.size()) fail("truncated");
    }
    return out.size() - room.size();
  }
  bool would_wait() override { return pending_.empty() && source_->would_wait(); }

 private:
  [[noreturn]] void fail(std::string_view fault) const {
    throw BrokenStream{
        fmt::format("the {} stream is {}. Download or compress the file again.", decoder_->name(), fault)};
  }

  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<Decoder> decoder_;
  std::vector<char> input_ = std::vector<char>(std::size_t{1} << 16);
  std::span<char> pending_;
  State state_ = State::inside;
};

}  // namespace

std::unique_ptr<Decoder> decoder_for(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return std::make_unique<Gzip>();
  // "BZh" alone could start a word label, so also ask for the mark of a block or of the end.
  if (head.starts_with("BZh") && head.size() > 6 && (head.substr(4, 3) == "1AY" || head.substr(4, 3) == "\x17rE")) {
    return std::make_unique<Bzip2>();
  }
  if (head.starts_with("\3757zXZ")) return std::make_unique<Xz>();
  const bool skippable_frame = head.size() > 3 && (head[0] & 0xF0) == 0x50 && head.substr(1, 3) == "*M\x18";
  if (head.starts_with("\x28\xB5\x2F\xFD") || skippable_frame) return std::make_unique<Zstd>();
  return nullptr;
}

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, std::unique_ptr<Decoder> decoder) {
  return std::make_unique<DecompressedSource>(std::move(source), std::move(decoder));
}

}  // namespace sparsefit
