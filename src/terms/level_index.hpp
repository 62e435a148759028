#pragma once

#include <memory>
#include <mutex>

#include "data/id_table.hpp"
#include "terms/shapes/shape_features.hpp"
#include "terms/term.hpp"

namespace sparsefit {

/// Finds an encoding's features by their levels, from any thread. A feature's number is its id less one.
class LevelIndex {
 public:
  /// Throws InputError if a level is there twice.
  explicit LevelIndex(const Encoding& encoding);

  [[nodiscard]] const CellParser& parser() const { return parser_; }
  [[nodiscard]] const ShapeFeatures& shapes() const { return shapes_; }
  /// Writes each key's number, or IdTable::kAbsent. Their cache misses overlap.
  void find(std::span<const std::uint64_t> keys, std::uint32_t* numbers) const { exact_.find(keys, numbers); }
  [[nodiscard]] std::uint32_t find_exact(const Term& term, std::string_view level) const;
  /// The level with this spelling, else the only one with its identity, else the only one with its value.
  [[nodiscard]] std::uint32_t find(const Term& term, std::string_view level) const;
  /// The same for many levels.
  [[nodiscard]] Buffer<std::uint32_t> find(const Term& term, const Levels& levels) const;
  /// The id for COLUMN=LEVEL, where both may be in any spelling.
  [[nodiscard]] std::optional<std::uint64_t> id_named(const Encoding& encoding, std::string_view name) const;
  /// Per feature, its inverse document frequency. Empty if that is not used.
  [[nodiscard]] std::span<const double> rarities() const { return rarities_; }

 private:
  /// A term's levels by their identities and their values. Most files spell no level anew, so it is made on demand.
  struct Respelled {
    std::once_flag is_made;
    IdTable keys;
    Buffer<std::uint32_t> features;  ///< per key; absent if several levels have it
  };
  [[nodiscard]] std::array<std::uint64_t, 2> loose_keys(const Term& term, std::string_view level) const;
  [[nodiscard]] std::uint32_t find_respelled(const Term& term, std::string_view level) const;

  CellParser parser_;
  ShapeFeatures shapes_;
  IdTable exact_;
  Buffer<double> rarities_;
  std::vector<std::unique_ptr<Respelled>> respelled_;  ///< per term with levels that match by value
};

/// The key of a level as rows have it. A bucket is that of the level's identity.
class CellKey {
 public:
  CellKey(const Term& term, const CellParser& parser);
  [[nodiscard]] std::uint64_t operator()(std::string_view level) const {
    return by_identity_ ? key_(identity_of(term_, level, parser_)) : key_(level);
  }

 private:
  const Term& term_;
  const CellParser& parser_;
  LevelKey key_;
  bool by_identity_;
};

/// Those of an encoding's features, in order.
Buffer<std::uint64_t> keys_of_features(const Encoding& encoding);

}  // namespace sparsefit
