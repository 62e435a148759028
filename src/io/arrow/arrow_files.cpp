#include "io/arrow/arrow_files.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cells/number_cell.hpp"
#include "io/arrow/arrow_listing.hpp"
#include "io/arrow/arrow_process.hpp"
#include "io/stream/byte_source.hpp"
#include "io/stream/file_stamp.hpp"

namespace sparsefit {
namespace {

/// A part's rows are those of so many cells, within these bounds.
constexpr std::size_t kCellsPerPart = std::size_t{1} << 18;
constexpr std::size_t kLeastPartRows = 256, kMostPartRows = 16'384;

using Fields = std::vector<ArrowField>;

/// pandas stores an index without a name under such a one, and leaves its header cell empty in a CSV file.
std::string name_of_field(const ArrowField& field) {
  return field.name.starts_with("__index_level_") || field.name == "__null_dask_index__"
             ? ""
             : std::string(unpadded(field.name));
}

/// Within a kind, such as integers and decimals, types may differ from file to file.
std::string_view kind_of_type(const ArrowType& type) {
  const FrameColumn column = arrow_column({type.format, ""}, {});
  if (type.format == "b") return "booleans";
  if (column.role == Role::numeric) return "numbers";
  if (column.role == Role::date) return "dates";
  return column.append ? "strings" : "lists or the like";
}

FileStamp stamp_of_path(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return FileStamp(status);
}

FrameColumn constant_column(const std::string& value, std::optional<Role> role) {
  return {SourceColumn::Type::strings, role,
          [&value](std::size_t /*first*/, std::size_t count, SourceColumn& column, FrameColumn::Texts& /*texts*/) {
            std::fill_n(column.strings.extend(count), count, value);
          }};
}

/// A table that the user named, and what its files have in common.
struct ArrowSet : ArrowListing {
  explicit ArrowSet(const std::string& path) : ArrowListing(list_arrow_table(path)) {
    // A folder's name has no type. It is taken for a number unless some value looks like a code.
    for (std::size_t key = 0; key < files[0].keys.size(); ++key) {
      const bool is_numeric = std::ranges::all_of(files, [&](const File& file) {
        Cell cell;
        return file.values[key].empty() ||
               (parse_number(file.values[key]) && read_number(file.values[key], cell) && !cell.is_padded);
      });
      key_roles.push_back(is_numeric ? std::optional(Role::numeric) : std::nullopt);
    }
  }

  std::vector<std::optional<Role>> key_roles;
  /// Each column's type in the first file that gives it one, and that file. Filled when a file is first opened.
  std::map<std::string, std::pair<ArrowType, const File*>> types;
};

/// What the sources share.
struct ArrowFiles {
  /// Runs a request about a file. The process is started once for a whole pass.
  template <class Request>
  auto ask(const std::string& path, const Request& request) {
    if (!process) process.emplace(printable(path));
    try {
      return request(*process);
    } catch (const BrokenStream& broken) {
      throw InputError(
          fmt::format("{}: cannot read this Parquet or Arrow file: {}. Check that it is complete, or "
                      "write it again.",
                      printable(path), broken.reason));
    }
  }

  Fields fields_of(const std::string& path, std::span<const std::size_t> places = {}, std::size_t batch_rows = 1) {
    return ask(path, [&](ArrowProcess& own) { return own.open(path, places, batch_rows); });
  }

  /// A column that is wholly missing in the first file may have no type there.
  void learn_types(ArrowSet& set, const Fields& first) {
    for (const ArrowField& field : first) set.types[name_of_field(field)] = {field.type, set.files.data()};
    set.types.erase("");
    const auto is_open = [](const auto& entry) { return entry.second.first.format == "n"; };
    for (std::size_t index = 1; index < set.files.size() && std::ranges::any_of(set.types, is_open); ++index) {
      for (const ArrowField& field : fields_of(set.files[index].path)) {
        const auto known = set.types.find(name_of_field(field));
        if (known != set.types.end() && is_open(*known)) known->second = {field.type, &set.files[index]};
      }
    }
  }

  std::deque<ArrowSet> sets;
  std::vector<std::pair<ArrowSet*, const ArrowListing::File*>> files;
  std::optional<ArrowProcess> process;
};

struct ArrowPart : Frame {
  ArrowStore store;
};

/// One file. Its own columns come first, and then those of its folders that it lacks.
class ArrowFileParts final : public FrameParts {
 public:
  ArrowFileParts(std::shared_ptr<ArrowFiles> all, std::size_t index)
      : all_(std::move(all)),
        set_(*all_->files[index].first),
        file_(*all_->files[index].second),
        is_last_(index + 1 == all_->files.size()),
        stamp_(stamp_of_path(file_.path)),
        fields_(all_->fields_of(file_.path)) {
    if (set_.types.empty()) all_->learn_types(set_, fields_);
    head_.name = printable(file_.path);
    std::vector<std::string> names;
    std::ranges::transform(fields_, std::back_inserter(names), name_of_field);
    check_names(names);
    for (std::size_t place = 0; place < fields_.size(); ++place) {
      const bool is_untyped = fields_[place].type.format == "n" && !names[place].empty();
      head_.columns.push_back(arrow_column(is_untyped ? set_.types.at(names[place]).first : fields_[place].type, {}));
    }
    for (std::size_t key = 0; key < file_.keys.size(); ++key) {
      if (std::ranges::count(fields_, file_.keys[key], name_of_field) > 0) continue;
      names.push_back(file_.keys[key]);
      head_.columns.push_back(constant_column(file_.values[key], set_.key_roles[key]));
    }
    head_.names = ColumnNames(std::move(names));
    head_.names.check(head_.name);
  }

  [[nodiscard]] const Frame& head() const override { return head_; }
  [[nodiscard]] bool is_file() const override { return true; }

  void start(std::span<const std::size_t> places) override {
    const std::set<std::size_t> distinct(places.begin(), places.end());
    places_.assign(distinct.begin(), distinct.lower_bound(fields_.size()));
    for (const std::size_t place : places_) check_type(fields_[place]);
    part_rows_ = std::clamp(kCellsPerPart / (places_.size() + 1), kLeastPartRows, kMostPartRows);
    if (all_->fields_of(file_.path, places_, part_rows_) != fields_) refuse_changed();
    has_ended_ = false;
  }

  std::shared_ptr<const Frame> next() override {
    const auto part = std::make_shared<ArrowPart>();
    std::vector<std::vector<ArrowPiece>> pieces(places_.size());
    std::vector<const ArrowArray*> arrays;
    while (!has_ended_ && part->rows < part_rows_) {
      const auto rows = all_->ask(file_.path, [&](ArrowProcess& own) { return own.next(part->store, arrays); });
      has_ended_ = !rows;
      part->rows += rows.value_or(0);
      for (std::size_t at = 0; rows && at < places_.size(); ++at) pieces[at].push_back({arrays[at], 0, part->rows});
    }
    if (stamp_of_path(file_.path) != stamp_) refuse_changed();
    if (part->rows == 0) return nullptr;
    part->columns = head_.columns;
    for (std::size_t at = 0; at < places_.size(); ++at)
      part->columns[places_[at]] = arrow_column(fields_[places_[at]].type, std::move(pieces[at]));
    return part;
  }

  void finish() override {
    if (is_last_) all_->process.reset();
  }

 private:
  [[noreturn]] void refuse_changed() const {
    throw InputError(head_.name + ": the file was rewritten while it was read. Run again once it is complete.");
  }

  [[noreturn]] void refuse_schema(const std::string& difference) const {
    throw InputError(
        fmt::format("{}: {}. A folder's files must have one schema: write them again so, or name those "
                    "to read.",
                    head_.name, difference));
  }

  void check_names(const std::vector<std::string>& names) const {
    const std::string first = printable(set_.files[0].path);
    for (const std::string& name : names) {
      if (!is_utf8(name))
        throw InputError(fmt::format("{}: the column name {} is not UTF-8. Rename it.", head_.name, quote(name)));
      if (!name.empty() && !set_.types.contains(name))
        refuse_schema(fmt::format("it has the column {}, which {} lacks", quote(name), first));
    }
    const std::set<std::string_view> own(names.begin(), names.end());
    for (const auto& entry : set_.types) {
      if (!own.contains(entry.first))
        refuse_schema(fmt::format("it lacks the column {}, which {} has", quote(entry.first), first));
    }
  }

  void check_type(const ArrowField& field) const {
    const auto known = set_.types.find(name_of_field(field));
    if (known == set_.types.end() || field.type.format == "n") return;
    const auto& [type, file] = known->second;
    if (kind_of_type(type) == kind_of_type(field.type)) return;
    refuse_schema(fmt::format("the column {} holds {} here, but {} in {}", quote(field.name), kind_of_type(field.type),
                              kind_of_type(type), printable(file->path)));
  }

  std::shared_ptr<ArrowFiles> all_;
  ArrowSet& set_;
  const ArrowListing::File& file_;
  bool is_last_;
  FileStamp stamp_;
  Fields fields_;
  Frame head_;
  std::vector<std::size_t> places_;  ///< rising, of the file's own columns
  std::size_t part_rows_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Sources arrow_files(const std::vector<std::string>& paths) {
  const auto all = std::make_shared<ArrowFiles>();
  for (const std::string& path : paths) {
    ArrowSet& set = all->sets.emplace_back(path);
    for (const ArrowListing::File& file : set.files) all->files.emplace_back(&set, &file);
  }
  return {all->files.size(), [all](std::size_t index, const Expected& /*expected*/) {
            return source_of(std::make_unique<ArrowFileParts>(all, index));
          }};
}

}  // namespace sparsefit
