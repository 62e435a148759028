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
#include <utility>
#include <vector>

namespace sparsefit {
namespace {

enum class State : unsigned char { inside, at_end, damaged, out_of_memory };

// A codec's `decode` drops what it used from the front of both spans, and `start` and `stop` go around each stream.

/// zlib, bzip2 and lzma name their four stream fields alike, and return 0 within a stream.
template <class Stream, class Run>
State pump(Stream& stream, std::span<char>& in, std::span<char>& out, int at_end, int out_of_memory, const Run& run) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(in.data());
  stream.avail_in = static_cast<unsigned>(in.size());
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = static_cast<unsigned>(out.size());
  const int result = run();
  in = in.last(stream.avail_in);
  out = out.last(stream.avail_out);
  if (result == out_of_memory) return State::out_of_memory;
  return result == 0 ? State::inside : (result == at_end ? State::at_end : State::damaged);
}

struct Gzip : z_stream {
  static constexpr std::string_view kName = "gzip";
  bool start() { return inflateInit2(this, MAX_WBITS + 16) == Z_OK; }
  void stop() { inflateEnd(this); }
  State decode(std::span<char>& in, std::span<char>& out) {
    return pump(*this, in, out, Z_STREAM_END, Z_MEM_ERROR, [&] {
      const int result = inflate(this, Z_NO_FLUSH);
      return result == Z_BUF_ERROR ? Z_OK : result;
    });
  }
};

struct Bzip2 : bz_stream {
  static constexpr std::string_view kName = "bzip2";
  bool start() { return BZ2_bzDecompressInit(this, 0, 0) == BZ_OK; }
  void stop() { BZ2_bzDecompressEnd(this); }
  State decode(std::span<char>& in, std::span<char>& out) {
    return pump(*this, in, out, BZ_STREAM_END, BZ_MEM_ERROR, [&] { return BZ2_bzDecompress(this); });
  }
};

struct Xz : lzma_stream {
  static constexpr std::string_view kName = "xz";
  bool start() { return lzma_stream_decoder(this, UINT64_MAX, 0) == LZMA_OK; }
  void stop() { lzma_end(this); }
  State decode(std::span<char>& in, std::span<char>& out) {
    return pump(*this, in, out, LZMA_STREAM_END, LZMA_MEM_ERROR, [&] { return lzma_code(this, LZMA_RUN); });
  }
};

struct Zstd {
  static constexpr std::string_view kName = "zstd";
  ZSTD_DStream* stream;
  bool start() {
    stream = ZSTD_createDStream();
    if (stream != nullptr) ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, 31);  // for `zstd --long`
    return stream != nullptr;
  }
  void stop() { ZSTD_freeDStream(std::exchange(stream, nullptr)); }
  State decode(std::span<char>& in, std::span<char>& out) const {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(stream, &target, &source);
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return State::out_of_memory;
    if (ZSTD_isError(result) != 0) return State::damaged;
    return result == 0 ? State::at_end : State::inside;
  }
};

template <class Codec>
class DecompressedSource final : public ByteSource {
 public:
  explicit DecompressedSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {
    if (!codec_.start()) throw std::bad_alloc();
  }
  ~DecompressedSource() override { codec_.stop(); }

  std::size_t read(std::span<char> out) override {
    out = out.first(std::min<std::size_t>(out.size(), INT_MAX));  // the libraries count in 32 bits
    std::span<char> room = out;
    while (room.size() == out.size()) {
      if (state_ == State::damaged) fail("damaged");
      if (state_ == State::out_of_memory) {
        throw BrokenStream{
            fmt::format("out of memory for the window of the {} stream. Free some or raise the limit, or compress the "
                        "file at a lower level.",
                        Codec::kName)};
      }
      if (pending_.empty()) pending_ = std::span(input_).first(source_->read(input_));
      const bool exhausted = pending_.empty();
      if (state_ == State::at_end) {
        if (exhausted) return 0;
        while (!pending_.empty() && pending_[0] == 0) pending_ = pending_.subspan(1);  // padding between streams
        if (pending_.empty()) continue;
        codec_.stop();
        if (!codec_.start()) throw std::bad_alloc();
      }
      state_ = codec_.decode(pending_, room);
      if (exhausted && state_ == State::inside && room.size() == out.size()) fail("truncated");
    }
    return out.size() - room.size();
  }
  bool would_wait() override { return pending_.empty() && source_->would_wait(); }

 private:
  [[noreturn]] void fail(std::string_view fault) const {
    throw BrokenStream{fmt::format("the {} stream is {}. Download or compress the file again.", Codec::kName, fault)};
  }

  std::unique_ptr<ByteSource> source_;
  Codec codec_{};
  std::vector<char> input_ = std::vector<char>(std::size_t{1} << 16);
  std::span<char> pending_;
  State state_ = State::inside;
};

template <class Codec>
std::unique_ptr<ByteSource> open_codec(std::unique_ptr<ByteSource> source) {
  return std::make_unique<DecompressedSource<Codec>>(std::move(source));
}

decltype(&open_codec<Gzip>) opener_for(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return open_codec<Gzip>;
  // "BZh" alone could start a word label, so also ask for the mark of a block or of the end.
  if (head.starts_with("BZh") && head.size() > 6 && (head.substr(4, 3) == "1AY" || head.substr(4, 3) == "\x17rE"))
    return open_codec<Bzip2>;
  if (head.starts_with("\3757zXZ")) return open_codec<Xz>;
  const bool skippable_frame = head.size() > 3 && (head[0] & 0xF0) == 0x50 && head.substr(1, 3) == "*M\x18";
  return head.starts_with("\x28\xB5\x2F\xFD") || skippable_frame ? &open_codec<Zstd> : nullptr;
}

}  // namespace

bool is_compressed(std::string_view head) { return opener_for(head) != nullptr; }

std::unique_ptr<ByteSource> decompress(std::unique_ptr<PeekedSource> source) {
  const auto open = opener_for(source->head());
  return open(std::move(source));
}

}  // namespace sparsefit
