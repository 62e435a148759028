#pragma once

#include "model/effects.hpp"

namespace sparsefit {

/// The values of a column at which an effect is given.
struct EffectAxis {
  std::string name;
  std::vector<std::string> labels = {};
  std::vector<double> numbers = {};  ///< ascending, and for dates in days since 1970; empty for levels and words
  std::vector<double> shares = {};   ///< of the training rows at or near each; empty for a straight line
  bool is_date = false;
};

/// What a term, or a part of one, adds to the margin beyond its mean over the training rows. Its places are those of
/// its axis, or the grid of its two, with the second running fastest.
struct EffectTable {
  std::string name;
  std::string_view kind;  ///< "line", "curve", "levels", "features" or "pair"
  std::size_t term = 0;
  std::vector<EffectAxis> axes = {};
  // Per place: the effect is this feature's weight times this factor, less a constant per output.
  std::vector<std::uint64_t> ids = {};
  std::vector<double> factors = {};
  std::vector<double> effects = {};  ///< places × outputs
  std::vector<double> errors = {};   ///< likewise, half the width of an interval, if the caller fills them in
};

/// Those of one term of a table's model, and of any curve that it owns. A number without a curve is a line over two
/// standard deviations each way. A curve leaves out the knots beyond the training rows.
std::vector<EffectTable> effect_tables(const Model& model, const TermEffects& effects, std::size_t term);

}  // namespace sparsefit
