#include "io/table/table_plan.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace sparsefit {
namespace {

constexpr std::array<std::string_view, kRoleNames.size()> kRoleFlags{"--numeric", "--categorical", "--text",
                                                                     "--ignore"};

std::string flag_of(std::size_t duty) {
  return duty == kTarget ? "--target" : fmt::format("--{}-column", kDutyNames[duty]);
}

class Planner {
 public:
  Planner(const TableRequest& request, const TableFile& file) : request_(request), file_(file) {}

  TablePlan run() {
    Encoding& encoding = plan_.start;
    if (request_.prior != nullptr) {
      encoding = *request_.prior;
    } else {
      static_cast<Recipe&>(encoding) = request_;
    }
    for (std::size_t duty = 0; duty < kDutyNames.size(); ++duty) {
      const std::string& given = request_.duties[duty];
      if (!given.empty())
        encoding.duties[duty] = file_.header().names()[file_.place_of(given, " for " + flag_of(duty))];
      if (duty != kTarget && encoding.duties[duty] == encoding.duties[kTarget])
        throw UsageError(fmt::format("{} names the target. Give it a column of its own.", flag_of(duty)));
    }
    if (request_.prior == nullptr) {
      list_columns();
      assign_roles();
      for (const std::string& cross : request_.crosses) add_cross(cross);
    }
    plan_.is_open.resize(encoding.columns.size());
    return std::move(plan_);
  }

 private:
  void list_columns() {
    for (const std::string& name : file_.header().names()) {
      index_of_place_.push_back(plan_.start.columns.size());
      if (name.empty()) continue;
      const bool is_on_duty = std::ranges::count(plan_.start.duties, name) > 0;
      plan_.start.columns.push_back({name, is_on_duty ? Role::ignored : Role::numeric});
      plan_.is_open.push_back(!is_on_duty);
    }
  }

  std::size_t feature_column(const std::string& name, std::string_view flag) {
    const std::size_t index = index_of_place_[file_.place_of(name, fmt::format(" for {}", flag))];
    if (plan_.start.columns[index].name != plan_.start.duties[kTarget]) return index;
    throw UsageError(fmt::format("{} names the target, which gives no features. Leave it out.", flag));
  }

  void assign_roles() {
    std::map<std::size_t, std::size_t> role_of;
    for (std::size_t role = 0; role < kRoleFlags.size(); ++role) {
      for (const std::string& name : request_.by_role[role]) {
        const std::size_t index = feature_column(name, kRoleFlags[role]);
        if (const std::size_t first = role_of.emplace(index, role).first->second; first != role)
          throw UsageError(fmt::format("{} and {} both name the column {}. Keep one.", kRoleFlags[first],
                                       kRoleFlags[role], quote(name)));
        plan_.start.columns[index].role = static_cast<Role>(role);
        plan_.is_open[index] = false;
      }
    }
  }

  void add_cross(const std::string& pair) {
    // A name may hold a colon too.
    std::size_t colon = pair.find(':');
    for (std::size_t at = colon; at != std::string::npos; at = pair.find(':', at + 1)) {
      if (file_.header().find(pair.substr(0, at)) && file_.header().find(pair.substr(at + 1))) colon = at;
    }
    if (colon == std::string::npos)
      throw UsageError(fmt::format("--cross: {} is not two columns. Write A:B.", quote(pair)));
    const TableTerm term{TermKind::cross, feature_column(pair.substr(0, colon), "--cross"),
                         feature_column(pair.substr(colon + 1), "--cross")};
    for (const std::size_t index : {term.column, term.partner}) {
      const Column& column = plan_.start.columns[index];
      if (column.role <= Role::categorical) continue;
      throw UsageError(fmt::format("--cross: the column {} is neither numeric nor categorical. Make it one of those.",
                                   quote(column.name)));
    }
    const auto is_same = [&](const TableTerm& other) {
      return std::minmax(other.column, other.partner) == std::minmax(term.column, term.partner);
    };
    if (std::ranges::none_of(plan_.crosses, is_same)) plan_.crosses.push_back(term);
  }

  const TableRequest& request_;
  const TableFile& file_;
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
    if (role == Role::categorical) terms.push_back({TermKind::category, column});
    if (role == Role::text) terms.push_back({TermKind::words, column});
    if (role == Role::text && start.fewest_characters > 0) terms.push_back({TermKind::characters, column});
  }
  terms.insert(terms.end(), crosses.begin(), crosses.end());
  if (start.hash_bits > 0) terms.push_back({TermKind::hashed});
}

TablePlan plan_table(const TableRequest& request, const TableFile& file) { return Planner(request, file).run(); }

std::vector<std::string> wanted_columns(const Encoding& encoding, std::span<const Duty> duties) {
  std::vector<std::string> names;
  for (const Column& column : encoding.columns) {
    if (column.role != Role::ignored) names.push_back(column.name);
  }
  for (const Duty duty : duties) {
    if (!encoding.duties[duty].empty()) names.push_back(encoding.duties[duty]);
  }
  return names;
}

std::vector<std::size_t> places_in(const TableFile& file, const Encoding& encoding) {
  std::vector<std::size_t> places;
  std::vector<const Column*> taker(file.header().names().size());
  for (const Column& column : encoding.columns) {
    places.push_back(column.role == Role::ignored ? 0 : file.place_of(column.name, ", which the training data had"));
    if (column.role == Role::ignored) continue;
    if (const Column* other = std::exchange(taker[places.back()], &column))
      throw InputError(fmt::format("{}: there is only one column for {} and {}. Add the other.", file.name(),
                                   quote(other->name), quote(column.name)));
  }
  return places;
}

}  // namespace sparsefit
