#include "io/libsvm/token_faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "io/text/json_text.hpp"

namespace sparsefit {
namespace {

constexpr auto kNotFound = std::string_view::npos;

std::string explain(std::string_view token, std::string_view cause, std::string_view remedy) {
  return fmt::format("{}: {}. {}.", quote(token), cause, remedy);
}

bool has(std::string_view text, std::string_view letters) { return text.find_first_of(letters) != kNotFound; }

bool only(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == kNotFound;
}

std::optional<std::string> binary_fault(std::string_view token) {
  if (token.starts_with("\x89SFDATA")) {
    return explain(token, "a binary data file cannot be piped or compressed", "Unpack it, and give its path");
  }
  if (token.starts_with("\x89SFCKPT"))
    return explain(token, "this is a checkpoint", "Pass it to train with ‹checkpoint› FILE ‹resume›");
  if (std::ranges::any_of(token, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; })) {
    return explain(token, "binary content, not libsvm text",
                   "Unpack archives (zip, tar) first, and save text as UTF-8, or as UTF-16 with a byte-order mark");
  }
  if (!is_utf8(token)) {
    return explain(token, "binary content, or text that is not UTF-8", "Check the file, and save it as UTF-8");
  }
  return std::nullopt;
}

bool starts_markup(std::string_view token) {
  if (!token.starts_with('<')) return false;
  const std::string tag = folded(token.substr(1, 8));
  return std::ranges::any_of(std::array{"!", "?xml", "html", "head>", "body", "svg"},
                             [&](const char* start) { return tag.starts_with(start); });
}

std::string csv_fault(std::string_view token) {
  return explain(token, "this looks like CSV or a table, not libsvm text",
                 "A table needs a header line and ‹target›. For lists of labels, pass ‹multilabel›");
}

std::optional<std::string> number_fault(std::string_view token, std::string_view text, std::string_view role) {
  const auto number = parse_number(text);
  if (number && std::isfinite(*number)) return std::nullopt;
  if (number && !has(text, "nN")) {
    return explain(token, fmt::format("the {} overflows a 64-bit float", role), "Rescale it to below 1e308");
  }
  if (number) {
    return explain(token, fmt::format("the {} is not finite", role), "Replace it with a number, or leave it out");
  }
  if (text.empty()) {
    return explain(token, fmt::format("the pair is cut off before its {}", role),
                   "Remove any space after the colon, and check that the file is complete");
  }
  if (text.ends_with(',') || (has(text, ",") && has(text, ":"))) {
    return explain(token, "pairs are separated by commas", "Separate them with spaces");
  }
  if (has(text, ",")) {
    return explain(token, fmt::format("the {} has a decimal comma", role),
                   "Write a decimal point, and no thousands separator");
  }
  if (has(text, ":")) {
    return explain(token, "more than one colon", "Write id:value pairs with a space between them");
  }
  return explain(token, fmt::format("the {} is not a number", role), "Write a decimal number, such as 0.5 or 1e-3");
}

std::string id_fault(std::string_view token, std::string_view id) {
  if (id.empty()) return explain(token, "the pair is cut off before its id", "Write id:value without spaces");
  if (id == "qid") return explain(token, "the query id is not an integer", "Write qid:N, or leave it out");
  if (only(id, "0123456789")) {
    return explain(token, "the feature id overflows 64 bits", "Keep ids at or below 18446744073709551615");
  }
  if (id[0] == '-' && only(id.substr(1), "0123456789")) {
    return explain(token, "the feature id is negative", "Use ids from 0 up; write hashes as unsigned numbers");
  }
  return explain(token, "the feature id is not a whole number", "Number the features, using digits only");
}

}  // namespace

bool is_id_and_value(std::string_view word) {
  const std::size_t colon = word.find(':');
  return colon != std::string_view::npos && parse_id(word.substr(0, colon)) && parse_number(word.substr(colon + 1));
}

std::optional<std::string> label_fault(std::string_view token, RowStart start) {
  if (auto fault = binary_fault(token)) return fault;
  if (starts_json(token) || starts_markup(token)) {
    return explain(token, "this looks like JSON or HTML, not libsvm text",
                   "Check the argument order, and pass a config with ‹config›");
  }
  const std::size_t colon = token.find(':');
  const std::string_view label = token.substr(0, colon);
  const bool is_list = has_label_list(start);
  if (is_list && has(label, ";")) return explain(token, "a semicolon among the labels", "Separate labels with commas");
  if (!is_list && (has(label, ";") || std::ranges::count(label, ',') > 3)) return csv_fault(token);
  if (!is_list && has(label, ",")) {
    return explain(
        token, "a comma in the label means several labels, a decimal comma or CSV",
        "Pass ‹multilabel› for several; write decimals with a point, and follow the label with id:value pairs");
  }
  if (colon != kNotFound && !has_weight(start)) {
    return explain(
        token, "the row starts with a pair, not a label",
        "Pass ‹weighted› if it is label:weight, ‹multilabel› if rows may have no label, or ‹unlabeled› to predict");
  }
  if (label.empty() && !is_list) return explain(token, "the label is missing", "Write label:weight");
  if (parse_number(label)) {
    if (auto fault = number_fault(token, label, "label")) return fault;
  }
  if (colon == kNotFound) return std::nullopt;
  const std::string_view weight = token.substr(colon + 1);
  if (parse_number(weight).value_or(0) < 0) return explain(token, "the weight is negative", "Use weights from 0 up");
  return number_fault(token, weight, "weight");
}

std::string pair_fault(std::string_view token, const TokenContext& context) {
  if (auto fault = binary_fault(token)) return *fault;
  if (const std::size_t colon = token.find(':'); colon != kNotFound) {
    if (!parse_id(token.substr(0, colon))) return id_fault(token, token.substr(0, colon));
    return number_fault(token, token.substr(colon + 1), "value").value_or("");
  }
  if (!context.before_features) {
    return explain(token, "the pair is cut off before its colon",
                   "Write id:value without spaces, and check that the file is complete");
  }
  const bool has_pairs = has(context.line, ":");
  if (!has_label(context.start) && has_pairs) {
    return explain(token, "the row starts with a label", "Leave out ‹unlabeled›");
  }
  if (has_pairs) {
    return explain(token, "a second label, or a pair without its colon",
                   has_label_list(context.start) ? "Separate labels with commas, then write id:value pairs"
                                                 : "Give each row one label without spaces, then id:value pairs");
  }
  if (parse_number(token) || has(token, ",;")) return csv_fault(token);
  return explain(token,
                 context.first_in_file ? "the file starts with a title or header line" : "a title or header line",
                 "Remove the line, or start it with '#'");
}

}  // namespace sparsefit
