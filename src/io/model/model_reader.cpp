#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/model/covariance_file.hpp"
#include "io/model/encoding_file.hpp"
#include "io/model/model_file.hpp"
#include "io/rows/file_kind.hpp"
#include "io/stream/byte_source.hpp"
#include "io/text/json.hpp"
#include "io/text/json_text.hpp"

namespace sparsefit {
namespace {

using Event = Json::parse_event_t;

constexpr std::size_t kLargestModelFile = std::size_t{64} << 30;

/// Takes the long arrays out of the parser's stream, so that only the small fields become a tree.
class ModelReader {
 public:
  explicit ModelReader(const std::string& path) : name_(display_name(path)) {
    const std::string text = read_text(path, kLargestModelFile, [&](std::string_view head) {
      if (trimmed(head, " \t\r\n\xEF\xBB\xBF").starts_with('{')) return;
      throw InputError(name_ + ": not a model file. Give the model that `train -o` wrote first, then the data.");
    });
    try {
      fields_ = parse_json(text, [&](int depth, Event event, Json& value) { return keep(depth, event, value); });
    } catch (const Json::parse_error& error) {
      throw InputError(fmt::format("{}:{}. The model is damaged or cut off; restore it or train again.", name_,
                                   describe_json_error(text, error.byte, error.what())));
    } catch (const Json::out_of_range&) {
      fail("a number overflows");
    }
  }

  Model finish() {
    check_version();
    if (!misplaced_.empty()) fail(misplaced_);
    read_scheme();
    read_loss();
    const std::size_t outputs = model_.has_two_classes() || !model_.is_classifier() ? 1 : model_.classes.size();
    for (const Json& value : array("intercept", outputs)) {
      if (!value.is_number()) fail("an intercept is not a number");
      model_.intercept.push_back(value.get<double>());
    }
    array("features", 0);
    if (std::ranges::adjacent_find(model_.features, std::greater_equal<>()) != model_.features.end()) {
      fail("the feature ids do not ascend");
    }
    array("weights", outputs);
    model_.scheme == Scheme::single ? interleave_weights() : take_sparse_weights();
    read_null_weights();
    if (fields_.contains("training") && fields_["training"].is_object())
      model_.training = dump_json(fields_["training"]);
    read_trained_ids();
    for (auto& [key, list] : table_lists_) {
      if (fields_["table"].is_object()) fields_["table"][key] = std::move(list);
    }
    if (fields_.contains("table")) model_.encoding = encoding_from_json(fields_["table"]);
    if (fields_.contains("table") && !model_.encoding) fail("\"table\" is not an encoding");
    if (fields_.contains("covariance")) model_.covariance = covariance_from_json(fields_["covariance"]);
    if (fields_.contains("covariance") && !model_.covariance) fail("\"covariance\" has the wrong shape");
    return std::move(model_);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: not a valid model: {}. Restore the file or train again.", name_, cause));
  }

  /// At the end of each object, the parser searches its whole list. So a table's long lists are set aside as they grow.
  bool keep_in_table(int depth, Event event, Json& value) {
    if (depth == 2 && event == Event::key) table_key_ = value.get<std::string>();
    if (depth != 3 || event != Event::object_end) return true;
    table_lists_[table_key_].push_back(std::move(value));
    return false;
  }

  bool keep(int depth, Event event, Json& value) {
    if (depth > kDeepestJson) fail("it is nested too deeply");
    if (event == Event::key && depth == 1) {
      key_ = value.get<std::string>();
      if (!keys_.insert(key_).second) fail(fmt::format("the key {} appears twice", quote(key_)));
      in_features_ = key_ == "features";
      lists_ = key_ == "weights" ? &weights_ : (key_ == "positions" ? &positions_ : nullptr);
    }
    if (key_ == "table") return keep_in_table(depth, event, value);
    if (depth < 2 || (!in_features_ && lists_ == nullptr) || event == Event::array_end) return true;
    if (lists_ != nullptr && depth == 2 && event == Event::array_start) {
      lists_->emplace_back();
      return true;
    }
    if (lists_ != nullptr && depth == 3 && value.is_number() && !lists_->empty()) {
      lists_->back().push_back(value.get<double>());
    } else if (in_features_ && depth == 2 && value.is_number_unsigned()) {
      model_.features.push_back(value.get<std::uint64_t>());
    } else if (const auto id = value.is_string() ? parse_id(value.get<std::string>()) : std::nullopt;
               in_features_ && depth == 2 && id) {
      model_.features.push_back(*id);
    } else {
      misplaced_ =
          fmt::format("\"{}\" is not {}", key_, in_features_ ? "a list of ids" : "one list of numbers per output");
    }
    return event != Event::value;
  }

  const Json& field(const char* key) const {
    if (!fields_.contains(key)) fail(fmt::format("\"{}\" is missing", key));
    return fields_[key];
  }

  const Json& array(const char* key, std::size_t size) const {
    const Json& value = field(key);
    if (!value.is_array() || value.size() != size) fail(fmt::format("\"{}\" has the wrong shape", key));
    return value;
  }

  void check_version() const {
    const Json& version = field("format_version");
    if (!version.is_number_unsigned() || version == 0) fail("\"format_version\" is not a version number");
    if (version > kModelFormatVersion) {
      throw InputError(
          fmt::format("{}: the model has format version {}, newer than this program's {}. Upgrade sparsefit.", name_,
                      dump_json(version), kModelFormatVersion));
    }
  }

  void read_scheme() {
    const Json offsets = fields_.value("offsets", Json(false));
    if (!offsets.is_boolean()) fail("\"offsets\" is neither true nor false");
    model_.has_offsets = offsets.get<bool>();
    if (!fields_.contains("scheme")) return;
    model_.scheme = field("scheme") == "ovr" ? Scheme::one_against_rest : Scheme::multilabel;
    if (field("scheme") != name_of(model_.scheme)) fail("\"scheme\" is neither ovr nor multilabel");
  }

  void read_loss() {
    const std::string name = field("loss").is_string() ? field("loss").get<std::string>() : "";
    auto loss = loss_named(name);
    if (!loss) fail(fmt::format("\"loss\" is neither {}", fmt::join(loss_names(), " nor ")));
    if (traits_of(*loss).is_classifier()) read_classes();
    if (model_.scheme == Scheme::single) loss = loss_named(name, model_.classes.size());
    if (!loss || (model_.scheme != Scheme::single && !model_.is_classifier()))
      fail("\"scheme\" does not suit the loss");
    model_.loss = *loss;
    if (fields_.contains("shares")) {
      if (field("shares") != true || !traits_of(*loss).gives_probabilities || !model_.has_two_classes())
        fail("\"shares\" does not suit the loss");
      auto of_shares = Logistic();
      of_shares.has_shares = true;
      model_.loss = of_shares;
    }
    const std::string parameter(traits_of(*loss).parameter);
    if (parameter.empty()) return;
    const Json& value = field(parameter.c_str());
    model_.loss = with_parameter(*loss, value.is_number() ? value.get<double>() : NAN);
    if (!is_valid(model_.loss) || traits_of(model_.loss).name != name)
      fail(fmt::format("\"{}\" is out of range", parameter));
  }

  void read_null_weights() {
    if (!fields_.contains("null_weights")) return;
    for (const Json& value : array("null_weights", model_.features.size())) {
      if (!value.is_number()) fail("a null weight is not a number");
      model_.null_weights.push_back(value.get<double>());
    }
  }

  void take_sparse_weights() {
    array("positions", weights_.size());
    for (std::size_t k = 0; k < weights_.size(); ++k) {
      if (positions_[k].size() != weights_[k].size()) fail("\"weights\" and \"positions\" differ in length");
      Buffer<std::uint32_t> positions;
      for (const double position : std::exchange(positions_[k], {})) {
        const double least = positions.empty() ? 0 : positions.end()[-1] + 1.0;
        if (position < least || position >= static_cast<double>(model_.features.size()) ||
            position != std::floor(position))
          fail("\"positions\" are not ascending places in \"features\"");
        positions.push_back(static_cast<std::uint32_t>(position));
      }
      model_.sparse_weights.push_back({std::move(positions), std::move(weights_[k])});
    }
  }

  void read_classes() {
    const Json& classes = field("classes");
    if (!classes.is_array() || classes.size() < (model_.scheme == Scheme::multilabel ? 1 : 2))
      fail("\"classes\" needs two labels or more");
    for (const Json& label : classes) {
      if (!label.is_string()) fail("a class label is not a string");
      model_.classes.push_back(label.get<std::string>());
    }
    if (std::set(model_.classes.begin(), model_.classes.end()).size() != classes.size()) fail("a class appears twice");
    if (!fields_.contains("positive_class")) return;
    const Json& positive = field("positive_class");
    if (!model_.has_two_classes() || (positive != classes[0] && positive != classes[1])) {
      fail("\"positive_class\" is not one of two classes");
    }
    model_.positive_class = positive == classes[0] ? 0 : 1;
  }

  void read_trained_ids() {
    for (const std::uint64_t id : model_.features) model_.trained_ids.include({id, id});
    const Json::json_pointer place("/training/feature_ids");
    if (!fields_.contains(place)) return;
    for (const Json& end : fields_[place]) {
      if (const auto id = parse_id(end.is_string() ? end.get<std::string>() : dump_json(end)))
        model_.trained_ids.include({*id, *id});
    }
  }

  void interleave_weights() {
    const std::size_t features = model_.features.size();
    for (const auto& output : weights_) {
      if (output.size() != features) fail("\"weights\" and \"features\" differ in length");
    }
    model_.weights.resize(features * weights_.size());
    for (std::size_t j = 0; j < features; ++j) {
      for (std::size_t k = 0; k < weights_.size(); ++k) model_.weights[j * weights_.size() + k] = weights_[k][j];
    }
  }

  std::string name_;
  Json fields_;
  Model model_;
  std::vector<Buffer<double>> weights_, positions_;
  std::vector<Buffer<double>>* lists_ = nullptr;  ///< the one of those that is being read
  std::set<std::string> keys_;
  std::map<std::string, Json> table_lists_;
  std::string key_, table_key_;
  std::string misplaced_;
  bool in_features_ = false;
};

}  // namespace

Model read_model(const std::string& path) {
  Model model = ModelReader(path).finish();
  model.name = printable(path);
  return model;
}

bool looks_like_model(const std::string& path) { return starts_json(guess_file(path).first_line); }

}  // namespace sparsefit
