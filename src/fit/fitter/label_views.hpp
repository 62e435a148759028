#pragma once

#include "fit/fitter/trainer.hpp"

namespace sparsefit {

/// Data as one label's fit sees it: with the classes 0 and 1.
struct LabelView {
  Buffer<double> labels;
  Dataset data;
  FitOptions options;
  /// Empty unless the rows that have a weight all lack the label, or all have it.
  std::optional<bool> only_class;
};

/// Makes those views, which share the matrix and all that is prepared from it.
class LabelViews {
 public:
  /// Throws InputError for labels that cannot be fitted.
  LabelViews(const Context& context, const Dataset& data, const FitOptions& options, const HeldOut& held_out);

  /// The data's labels and, for multilabel data, any more that the prior has. Ascending.
  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }
  [[nodiscard]] const Problem& common() const { return *common_; }
  [[nodiscard]] std::unique_ptr<LabelView> view(std::size_t label, const FitOptions& options) const;

 private:
  void list_labels(const Model* prior);
  void prepare_common(const Context& context, FitOptions options);

  const Dataset& data_;
  HeldOut held_out_;
  std::vector<std::string> labels_;
  std::vector<double> values_;  ///< per label, as the data holds it; NaN if it has none
  Dataset plain_;               ///< without offsets or lists of labels
  Dataset binary_;              ///< all of a view's data but its labels
  Buffer<double> zeros_, weights_;
  std::optional<Problem> common_;
};

}  // namespace sparsefit
