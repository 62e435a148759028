#include "io/model/checkpoint_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/checksum.hpp"
#include "io/stream/mapped_file.hpp"

namespace sparsefit {
namespace {

constexpr std::string_view kMagic = "\x89SFCKPT\n";
constexpr std::uint64_t kVersion = 1;

struct Header {
  std::uint64_t version, data_checksum;
  std::int64_t epoch, best_epoch;
  double best_score;
  std::array<std::uint64_t, 4> part_bytes;  ///< options, weights, moments, best weights
};

}  // namespace

bool is_checkpoint(const std::string& path) { return file_starts_with(path, kMagic); }

void write_checkpoint(const Checkpoint& checkpoint, OutputFile& file) {
  const Snapshot& state = checkpoint.state;
  const std::array parts{bytes_of(checkpoint.options), bytes_of(state.weights), bytes_of(state.moments),
                         bytes_of(state.best_weights)};
  Header header{kVersion, checkpoint.data_checksum, state.epoch, state.best_epoch, state.best_score, {}};
  std::ranges::transform(parts, header.part_bytes.begin(), &std::string_view::size);
  file.write(kMagic);
  file.write(bytes_of(std::span(&header, 1)));
  std::uint64_t sum = checksum(bytes_of(std::span(&header, 1)));
  for (const std::string_view part : parts) {
    file.write(part);
    sum = checksum(part, sum);
  }
  file.write(bytes_of(std::span(&sum, 1)));
}

Checkpoint read_checkpoint(const std::string& path) {
  const MappedFile file(path);
  std::string_view rest = file.bytes();
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}.", printable(path), cause));
  };
  const auto damaged = [&] { return refusal("the checkpoint is damaged or cut off. Delete it to start again"); };
  if (!rest.starts_with(kMagic)) throw refusal("not a checkpoint. Choose another ‹checkpoint› path");
  rest.remove_prefix(kMagic.size());
  std::uint64_t sum = 0;
  const auto take = [&](std::uint64_t bytes) {
    if (bytes > rest.size()) throw damaged();
    const std::string_view part = rest.substr(0, bytes);
    rest.remove_prefix(bytes);
    sum = checksum(part, sum);
    return part;
  };
  Header header{};
  std::memcpy(&header, take(sizeof header).data(), sizeof header);
  if (header.version > kVersion)
    throw refusal("the checkpoint's format is newer than this program's. Upgrade sparsefit");
  Checkpoint checkpoint{header.data_checksum, std::string(take(header.part_bytes[0])), {}};
  Snapshot& state = checkpoint.state;
  state.epoch = header.epoch;
  state.best_epoch = header.best_epoch;
  state.best_score = header.best_score;
  std::size_t index = 1;
  for (Buffer<double>* numbers : {&state.weights, &state.moments, &state.best_weights}) {
    const std::string_view part = take(header.part_bytes.at(index++));
    numbers->resize(part.size() / sizeof(double));
    part.copy(reinterpret_cast<char*>(numbers->data()), numbers->size() * sizeof(double));
    if (!std::ranges::all_of(*numbers, [](double number) { return std::isfinite(number); })) throw damaged();
  }
  if (rest != bytes_of(std::span(&sum, 1)) || state.best_epoch < 0 || state.epoch < state.best_epoch ||
      state.epoch > INT32_MAX)
    throw damaged();
  return checkpoint;
}

}  // namespace sparsefit
