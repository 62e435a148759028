#include "io/survey/table_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {
namespace {

constexpr std::array<std::string_view, kRoleNames.size()> kRoleFlags{"‹numeric›", "‹categorical›", "‹text›", "‹ignore›",
                                                                     "‹date›"};

std::string flag_of(std::size_t duty) {
  return duty == kTarget ? "‹target›" : fmt::format("‹{}_column›", kDutyNames[duty]);
}

class Planner {
 public:
  Planner(const TableRequest& request, const Source& source)
      : request_(request), source_(source), names_(source.names()) {}

  TablePlan run() {
    Encoding& encoding = plan_.start;
    if (request_.prior != nullptr) {
      encoding = *request_.prior;
    } else {
      static_cast<Recipe&>(encoding) = request_;
      encoding.joins_spellings = encoding.hash_bits > 0;
      encoding.splits_unspaced = true;
    }
    remember_dialect();
    for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty) {
      const std::string& given = request_.duties[duty];
      if (!given.empty()) encoding.duties[duty] = names_.all()[source_.column_named(given, " for " + flag_of(duty))];
      if (duty != kTarget && encoding.duties[duty] == encoding.duties[kTarget])
        throw UsageError(fmt::format("{} names the target. Give it a column of its own.", flag_of(duty)));
    }
    if (request_.prior == nullptr) {
      list_columns();
      assign_roles();
      for (const std::string& name : names_.rejoin(request_.exact)) keep_spellings_apart(name);
      for (const std::string& cross : request_.crosses) add_cross(cross);
    }
    plan_.is_open.resize(encoding.columns.size());
    return std::move(plan_);
  }

 private:
  /// The columns' formats have the decimal mark, and a usual delimiter shows in any header.
  void remember_dialect() {
    const Dialect& stated = request_.dialect;
    Dialect& kept = plan_.start.dialect;
    if (!stated.encoding.empty()) kept.encoding = stated.encoding;
    if (!stated.date_format.empty()) kept.date_format = stated.date_format;
    kept.has_no_header = kept.has_no_header || stated.has_no_header;
    kept.decimal = 0;
    const bool is_usual = kUsualDelimiters.find(source_.delimiter()) != std::string_view::npos;
    kept.delimiter = is_usual && !kept.has_no_header ? '\0' : source_.delimiter();
  }

  void list_columns() {
    for (const std::string& name : names_.all()) {
      index_of_place_.push_back(plan_.start.columns.size());
      if (name.empty()) continue;
      const bool is_on_duty = std::ranges::count(plan_.start.duties, name) > 0;
      plan_.start.columns.push_back({name, is_on_duty ? Role::ignored : Role::numeric});
      plan_.is_open.push_back(!is_on_duty);
    }
  }

  std::size_t column_for(const std::string& name, std::string_view flag) const {
    return index_of_place_[source_.column_named(name, fmt::format(" for {}", flag))];
  }
  [[nodiscard]] bool is_target(std::size_t index) const {
    return plan_.start.columns[index].name == plan_.start.duties[kTarget];
  }
  [[noreturn]] static void refuse_target(std::string_view flag) {
    throw UsageError(fmt::format("{} names the target, which gives no features. Leave it out.", flag));
  }

  void assign_roles() {
    std::map<std::size_t, std::size_t> role_of;
    for (std::size_t at = 0; at < kRoleFlags.size(); ++at) {
      const auto role = static_cast<Role>(at);
      for (const std::string& name : names_.rejoin(request_.by_role[at])) {
        const std::size_t index = column_for(name, kRoleFlags[at]);
        if (const std::size_t first = role_of.emplace(index, at).first->second; first != at)
          throw UsageError(fmt::format("{} and {} both name the column {}. Keep one.", kRoleFlags[first],
                                       kRoleFlags[at], quote(name)));
        if (is_target(index) && role > Role::categorical) refuse_target(kRoleFlags[at]);
        if (is_target(index)) {
          plan_.target_role = role;
        } else {
          plan_.start.columns[index].role = role;
        }
        plan_.is_open[index] = false;
      }
    }
  }

  void keep_spellings_apart(const std::string& name) {
    Column& column = plan_.start.columns[column_for(name, "‹exact›")];
    column.format.is_exact = column.role != Role::ignored;
    for (const Duty duty : {kTarget, kGroup})
      plan_.start.duty_formats[duty].is_exact |= column.name == plan_.start.duties[duty];
  }

  void add_cross(const std::string& pair) {
    // A name may hold a colon too.
    std::size_t colon = pair.find(':');
    for (std::size_t at = colon; at != std::string::npos; at = pair.find(':', at + 1)) {
      if (names_.find(pair.substr(0, at)) && names_.find(pair.substr(at + 1))) colon = at;
    }
    if (colon == std::string::npos)
      throw UsageError(fmt::format("‹cross›: {} is not two columns. Write A:B.", quote(pair)));
    const TableTerm term{TermKind::cross, column_for(pair.substr(0, colon), "‹cross›"),
                         column_for(pair.substr(colon + 1), "‹cross›")};
    for (const std::size_t index : {term.column, term.partner}) {
      const Column& column = plan_.start.columns[index];
      if (is_target(index)) refuse_target("‹cross›");
      if (column.role <= Role::categorical) continue;
      throw UsageError(fmt::format("‹cross›: the column {} is neither numeric nor categorical. Make it one of those.",
                                   quote(column.name)));
    }
    const auto is_same = [&](const TableTerm& other) {
      return std::minmax(other.column, other.partner) == std::minmax(term.column, term.partner);
    };
    if (std::ranges::none_of(plan_.crosses, is_same)) plan_.crosses.push_back(term);
  }

  const TableRequest& request_;
  const Source& source_;
  const ColumnNames& names_;
  TablePlan plan_;
  std::vector<std::size_t> index_of_place_;
};

}  // namespace

void TablePlan::make_terms() {
  if (start.levels.size() > 0) return;
  std::vector<TableTerm>& terms = start.terms;
  terms.clear();
  for (std::size_t column = 0; column < start.columns.size(); ++column) {
    const Role role = start.columns[column].role;
    if (role == Role::numeric) terms.push_back({TermKind::number, column});
    if (role == Role::date) terms.push_back({TermKind::date, column});
    if (role == Role::categorical) terms.push_back({TermKind::category, column});
    if (role == Role::text) terms.push_back({TermKind::words, column});
    if (role == Role::text && start.fewest_characters > 0) terms.push_back({TermKind::characters, column});
  }
  terms.insert(terms.end(), crosses.begin(), crosses.end());
  if (start.hash_bits > 0) terms.push_back({TermKind::hashed});
}

TablePlan plan_table(const TableRequest& request, const Source& source) { return Planner(request, source).run(); }

}  // namespace sparsefit
