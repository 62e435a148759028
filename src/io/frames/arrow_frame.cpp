#include "io/frames/arrow_frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cells/date_cell.hpp"

namespace sparsefit {
namespace {

using Type = SourceColumn::Type;
using Texts = FrameColumn::Texts;

template <class T>
T element(const ArrowArray& array, std::size_t buffer, std::int64_t at) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array.buffers[buffer]) + at * static_cast<std::int64_t>(sizeof(T)),
              sizeof(T));
  return value;
}

bool bit_at(const ArrowArray& array, std::size_t buffer, std::int64_t at) {
  return (element<std::uint8_t>(array, buffer, at / 8) >> at % 8 & 1) != 0;
}

bool is_null(const ArrowArray& array, std::int64_t at) {
  return array.null_count != 0 && (array.n_buffers == 0 || (array.buffers[0] != nullptr && !bit_at(array, 0, at)));
}

template <class Offset>
std::string_view string_at(const ArrowArray& array, std::int64_t at) {
  const char* bytes = static_cast<const char*>(array.buffers[2]);
  return {bytes + element<Offset>(array, 1, at), bytes + element<Offset>(array, 1, at + 1)};
}

/// A view is a length, and then up to 12 bytes or else 4 of them, a buffer and a place in it.
std::string_view viewed_string_at(const ArrowArray& array, std::int64_t at) {
  const auto [length, prefix, buffer, place] = element<std::array<std::uint32_t, 4>>(array, 1, at);
  const char* own = static_cast<const char*>(array.buffers[1]) + 16 * at + 4;
  return {length <= 12 ? own : static_cast<const char*>(array.buffers[2 + buffer]) + place, length};
}

/// For the letters of Arrow's integer types. An unsigned one of 64 bits may wrap.
std::int64_t integer_at(char format, const ArrowArray& array, std::int64_t at) {
  switch (format) {
    case 'c': return element<std::int8_t>(array, 1, at);
    case 'C': return element<std::uint8_t>(array, 1, at);
    case 's': return element<std::int16_t>(array, 1, at);
    case 'S': return element<std::uint16_t>(array, 1, at);
    case 'i': return element<std::int32_t>(array, 1, at);
    case 'I': return element<std::uint32_t>(array, 1, at);
    default: return element<std::int64_t>(array, 1, at);
  }
}

/// Some neighbouring elements of an array.
struct ArrowRun {
  ArrowArray array;
  char index_format;   ///< 0 unless they point into its dictionary
  std::int64_t first;  ///< includes the array's offset
  std::size_t count;

  /// `read` is given the array and the place of each value that is not null.
  template <class T, class Read>
  void append_to(Buffer<T>& cells, T missing, const Read& read) const {
    const ArrowArray values = index_format == 0 ? array : *array.dictionary;
    T* const out = cells.extend(count);
    for (std::size_t row = 0; row < count; ++row) {
      std::int64_t at = first + static_cast<std::int64_t>(row);
      const bool lacks_index = index_format != 0 && is_null(array, at);
      if (index_format != 0 && !lacks_index) at = values.offset + integer_at(index_format, array, at);
      out[row] = lacks_index || is_null(values, at) ? missing : T(read(values, at));
    }
  }
};

struct ArrowDecoder {
  Type type;
  std::optional<Role> role;
  std::function<void(const ArrowRun&, SourceColumn&, Texts&)> append;
};

template <class Read>
ArrowDecoder values_by(Type type, Read read) {
  return {type, type == Type::times ? Role::date : Role::numeric,
          [read](const ArrowRun& run, SourceColumn& column, Texts& /*texts*/) {
            run.append_to<double>(column.values, NAN, read);
          }};
}

template <class Read>
ArrowDecoder strings_by(std::optional<Role> role, Read read) {
  return {Type::strings, role, [read](const ArrowRun& run, SourceColumn& column, Texts& texts) {
            run.append_to(column.strings, {}, [&](const ArrowArray& array, std::int64_t at) -> std::string_view {
              if constexpr (std::is_same_v<decltype(read(array, at)), std::string>) {
                return texts.emplace_back(read(array, at));
              } else {
                return read(array, at);
              }
            });
          }};
}

/// Integers that a double would round stay apart as strings.
ArrowDecoder integer_decoder(char format, std::span<const ArrowArray* const> arrays) {
  const auto is_large = [&](const ArrowArray* array) {
    for (std::int64_t at = array->offset; at < array->offset + array->length; ++at) {
      const auto bits = element<std::uint64_t>(*array, 1, at);
      if (!fits_double(format == 'L' ? bits : std::min(bits, 0 - bits)) && !is_null(*array, at)) return true;
    }
    return false;
  };
  if ((format != 'l' && format != 'L') || std::ranges::none_of(arrays, is_large))
    return values_by(Type::numbers, [format](const ArrowArray& array, std::int64_t at) {
      return static_cast<double>(integer_at(format, array, at));
    });
  return strings_by(Role::numeric, [format](const ArrowArray& array, std::int64_t at) {
    return format == 'L' ? std::to_string(element<std::uint64_t>(array, 1, at))
                         : std::to_string(element<std::int64_t>(array, 1, at));
  });
}

/// "tdD", "tsu:UTC" or "ttn": a date, a timestamp or a time of day, and its unit.
std::optional<ArrowDecoder> time_decoder(std::string_view format) {
  const std::size_t unit = std::string_view("smun").find(format[2]);
  const std::int64_t per_second = unit < 4 ? std::array<std::int64_t, 4>{1, 1'000, 1'000'000, 1'000'000'000}[unit] : 1;
  const bool is_narrow = format == "tdD" || format == "tts" || format == "ttm";
  const auto seconds = [=, step = format == "tdD" ? kSecondsPerDay : 1](const ArrowArray& array, std::int64_t at) {
    const auto [whole, rest] = std::div(integer_at(is_narrow ? 'i' : 'l', array, at), per_second);
    return step * static_cast<double>(whole) + static_cast<double>(rest) / static_cast<double>(per_second);
  };
  if (format[1] == 'd' || format[1] == 's') return values_by(Type::times, seconds);
  if (format[1] != 't') return std::nullopt;
  return strings_by(Role::categorical, [=](const ArrowArray& array, std::int64_t at) {
    const std::string text = spell_date(seconds(array, at));
    return text.find(' ') == std::string::npos ? "00:00:00" : text.substr(text.find(' ') + 1);
  });
}

/// "d:precision,scale" and perhaps ",bits". A value is the double that its digits read as. Whole numbers that a double
/// might round stay apart as strings.
std::optional<ArrowDecoder> decimal_decoder(std::string_view format) {
  const std::vector<std::string> parts = split(format.substr(2), ',');
  const std::string bits = parts.size() > 2 ? parts[2] : "128";
  if (parts.size() < 2 || (bits != "32" && bits != "64" && bits != "128")) return std::nullopt;
  const auto digits_at = [is_wide = bits == "128", letter = bits == "32" ? 'i' : 'l'](const ArrowArray& array,
                                                                                      std::int64_t at) {
    return is_wide ? element<__int128_t>(array, 1, at) : integer_at(letter, array, at);
  };
  const double scale = parse_number(parts[1]).value_or(0);
  if (scale == 0 && parse_number(parts[0]).value_or(0) > DBL_DIG)
    return strings_by(Role::numeric, [=](const ArrowArray& array, std::int64_t at) {
      return fmt::format("{}", digits_at(array, at));
    });
  constexpr double kLargestExactPower = 22;
  return values_by(Type::numbers, [=, divisor = std::pow(10.0, scale)](const ArrowArray& array, std::int64_t at) {
    const __int128_t digits = digits_at(array, at);
    const auto rounded = static_cast<double>(digits);
    if (std::fabs(rounded) < 0x1p53 && scale >= 0 && scale <= kLargestExactPower) return rounded / divisor;
    return parse_number(fmt::format("{}e{}", digits, -static_cast<std::int64_t>(scale))).value_or(rounded / divisor);
  });
}

std::optional<ArrowDecoder> arrow_decoder(std::string_view format, std::span<const ArrowArray* const> arrays) {
  if (format == "u") return strings_by({}, string_at<std::int32_t>);
  if (format == "U") return strings_by({}, string_at<std::int64_t>);
  if (format == "vu") return strings_by({}, viewed_string_at);
  if (format == "b")
    return strings_by(Role::categorical,
                      [](const ArrowArray& array, std::int64_t at) { return bit_at(array, 1, at) ? "True" : "False"; });
  if (format == "n")
    return values_by(Type::numbers, [](const ArrowArray& /*array*/, std::int64_t /*at*/) { return NAN; });
  if (format == "g")
    return values_by(Type::numbers,
                     [](const ArrowArray& array, std::int64_t at) { return element<double>(array, 1, at); });
  if (format == "f")
    return values_by(Type::numbers,
                     [](const ArrowArray& array, std::int64_t at) { return as_written(element<float>(array, 1, at)); });
  if (format.size() == 1 && std::string_view("cCsSiIlL").find(format) != std::string_view::npos)
    return integer_decoder(format[0], arrays);
  if (format.starts_with("d:")) return decimal_decoder(format);
  return format.size() >= 3 && format[0] == 't' ? time_decoder(format) : std::nullopt;
}

/// Owns what the stream gave.
struct ArrowTable : Frame {
  ArrowTable() = default;
  ArrowTable(const ArrowTable&) = delete;
  ArrowTable& operator=(const ArrowTable&) = delete;
  ~ArrowTable() {
    for (ArrowArray& batch : batches) batch.release(&batch);
    if (schema.release != nullptr) schema.release(&schema);
  }

  [[nodiscard]] FrameColumn column_at(std::size_t place) const {
    const ArrowSchema& field = *schema.children[place];
    std::vector<ArrowPiece> pieces;
    std::size_t end = 0;
    for (const ArrowArray& batch : batches) {
      end += static_cast<std::size_t>(batch.length);
      pieces.push_back({batch.children[place], batch.offset, end});
    }
    const bool is_coded = field.dictionary != nullptr;
    return arrow_column({is_coded ? field.dictionary->format : field.format, is_coded ? field.format : ""},
                        std::move(pieces));
  }

  ArrowSchema schema{};
  std::vector<ArrowArray> batches;
};

}  // namespace

FrameColumn arrow_column(const ArrowType& type, std::vector<ArrowPiece> pieces) {
  std::vector<const ArrowArray*> arrays;
  arrays.reserve(pieces.size());
  for (const ArrowPiece& piece : pieces) arrays.push_back(type.is_coded() ? piece.array->dictionary : piece.array);
  const std::optional<ArrowDecoder> decoder = arrow_decoder(type.format, arrays);
  if (!decoder)
    return {.problem = fmt::format("has the Arrow type {}. Cast it to numbers, strings or times.", quote(type.format))};
  auto append = [pieces = std::move(pieces), index_format = type.index_format[0], decode = decoder->append](
                    std::size_t first, std::size_t count, SourceColumn& column, Texts& texts) {
    const std::size_t end = first + count;
    for (auto piece = std::ranges::upper_bound(pieces, first, {}, &ArrowPiece::end); first < end; ++piece) {
      const std::size_t skipped = first - (piece == pieces.begin() ? 0 : piece[-1].end);
      const std::size_t taken = std::min(end, piece->end) - first;
      const std::int64_t at = piece->array->offset + piece->offset + static_cast<std::int64_t>(skipped);
      decode({*piece->array, index_format, at, taken}, column, texts);
      first += taken;
    }
  };
  return {decoder->type, type.is_coded() ? Role::categorical : decoder->role, std::move(append)};
}

std::shared_ptr<const Frame> frame_of(ArrowArrayStream& stream, std::string name) {
  const auto table = std::make_shared<ArrowTable>();
  table->name = std::move(name);
  const auto check = [&](int code) {
    if (code == 0) return;
    const char* reason = stream.get_last_error(&stream);
    throw InputError(fmt::format("{}: its Arrow stream failed: {}", table->name,
                                 printable(reason == nullptr ? std::strerror(code) : reason)));
  };
  check(stream.get_schema(&stream, &table->schema));
  if (std::string_view(table->schema.format) != "+s")
    throw InputError(table->name + ": it is one column, and not a table. Give a data frame.");
  for (ArrowArray batch{}; check(stream.get_next(&stream, &batch)), batch.release != nullptr;) {
    table->batches.push_back(batch);
    table->rows += static_cast<std::size_t>(batch.length);
  }
  std::vector<std::string> names;
  for (std::size_t place = 0; std::cmp_less(place, table->schema.n_children); ++place) {
    const char* own = table->schema.children[place]->name;
    names.emplace_back(unpadded(own == nullptr ? "" : own));
    table->columns.push_back(table->column_at(place));
  }
  table->names = ColumnNames(std::move(names));
  table->names.check(table->name);
  return table;
}

}  // namespace sparsefit
