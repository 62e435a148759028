#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "api/labels/label_doubts.hpp"
#include "base/error.hpp"
#include "config/checks/setting_checks.hpp"
#include "config/layers.hpp"
#include "config/steps.hpp"
#include "io/model/encoding_file.hpp"
#include "io/rows/row_stream.hpp"
#include "io/table/batch_reader.hpp"
#include "python/bindings.hpp"
#include "python/frame_input.hpp"
#include "python/interruptible.hpp"
#include "python/model_fields.hpp"
#include "terms/level_index.hpp"

namespace sparsefit::python {
namespace {

/// A frame of up to so many cells is encoded in the caller's thread, since starting another takes longer.
constexpr std::size_t kMostCellsInline = 4096;

/// A model's encoding, with its levels indexed once.
class FrameEncoder {
 public:
  explicit FrameEncoder(const std::string& text) {
    run_interruptibly(0, [&](const Context& /*context*/) {
      table_.encoding = encoding_from_text(text);
      if (!table_.encoding) throw InputError("the model's table is not an encoding. Restore the file or train again.");
      table_.index = std::make_shared<LevelIndex>(*table_.encoding);
    });
  }

  [[nodiscard]] std::size_t width() const { return table_.encoding->levels.size() + 1; }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names(width());
    for (std::size_t id = 0; id < names.size(); ++id) names[id] = table_.encoding->name_of(id);
    return names;
  }

  [[nodiscard]] nb::tuple encode(const nb::object& table, bool reads_offsets) const {
    std::vector<std::string> wanted = wanted_columns(*table_.encoding, std::array{kOffset, kExposure});
    wanted.emplace_back();  // never empty, which would ask for all
    const std::shared_ptr<const Frame> frame = frame_from(table, wanted);
    ReadOptions options{.start = RowStart::nothing, .table = table_};
    options.table.reads_offsets = reads_offsets;
    options.table.sources = sources_of(frame);
    Buffer<std::int64_t> starts(1, 0);
    Buffer<std::uint64_t> ids;
    Buffer<double> values;
    Buffer<double> offsets;
    const auto append = [&](const Window& window) {
      const ParsedRows& rows = window.rows;
      for (std::size_t row = 1; row <= rows.size(); ++row)
        starts.push_back(static_cast<std::int64_t>(ids.size() + rows.offsets[row]));
      ids.append(rows.ids);
      values.append(rows.values);
      offsets.append(rows.row_offsets);
    };
    const auto read = [&](Observer& observer) {
      stream_rows({}, options, observer, [](const Window& /*window*/) {}, append);
    };
    WarningList warnings;
    if (frame->rows * wanted.size() <= kMostCellsInline) {
      read(warnings);
    } else {
      warnings.messages = run_interruptibly(0, [&](const Context& context) { read(context.observer); });
    }
    return nb::make_tuple(to_numpy(std::move(starts)), to_numpy(std::move(ids)), to_numpy(std::move(values)),
                          to_numpy(std::move(offsets)), warnings.messages);
  }

 private:
  TableReading table_;
};

nb::tuple fit_frame(const nb::object& table, const std::string& config, std::size_t threads) {
  const std::shared_ptr<const Frame> frame = frame_from(table, {});
  Settings settings;
  apply_flags(parse_json(config), settings);
  check_settings(settings);
  Training training;
  const auto warnings = run_interruptibly(threads, [&](const Context& context) {
    check_solver(context, settings);
    DataOptions options = data_options(settings);
    options.frame = frame;
    const TrainingData data = read_data(context, {}, options);
    if (const std::string rows = describe_left_out(data.left_out); !rows.empty())
      context.observer.warn(frame->name + ": the fit leaves out " + rows + '.');
    settle(context, data, settings);
    if (!settings.is_regression()) warn_of_doubtful_classes(context, data.train);
    training = train_model(context, data, settings);
  });
  return nb::make_tuple(outcome_of(training), warnings);
}

}  // namespace

void bind_frames(nb::module_& module) {
  nb::class_<FrameEncoder>(module, "FrameEncoder")
      .def(nb::init<const std::string&>())
      .def_prop_ro("width", &FrameEncoder::width)
      .def("names", &FrameEncoder::names)
      .def("encode", &FrameEncoder::encode);
  module.def("fit_frame", fit_frame);
}

}  // namespace sparsefit::python
