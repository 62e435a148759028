#include "python/frame_input.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "base/error.hpp"
#include "cells/number_cell.hpp"
#include "io/frames/arrow_frame.hpp"

namespace sparsefit::python {
namespace {

constexpr const char* kFrameName = "X";

/// pandas exports to Arrow only through pyarrow, which it does not require, and takes a millisecond for one row. So its
/// columns come as NumPy arrays, or as lists of objects.
struct ArrayFrame : Frame {
  std::vector<nb::object> owners;
  std::deque<std::vector<std::string_view>> strings;
  FrameColumn::Texts texts;

  template <class T>
  FrameColumn column_of_values(const nb::object& cells, SourceColumn::Type type) {
    const auto values = span_of(nb::cast<Vector<T>>(owners.emplace_back(cells), false));
    if (values.size() != rows) throw InputError(name + ": its columns differ in length.");
    return {type, type == SourceColumn::Type::times ? Role::date : Role::numeric,
            [values](std::size_t first, std::size_t count, SourceColumn& column, FrameColumn::Texts& /*texts*/) {
              for (const T value : values.subspan(first, count)) {
                if constexpr (std::is_same_v<T, float>) {
                  column.values.push_back(as_written(value));
                } else {
                  column.values.push_back(value);
                }
              }
            }};
  }

  std::string_view text_of(nb::handle cell) {
    if (PyUnicode_Check(cell.ptr()) != 0) return nb::cast<std::string_view>(cell);
    if (PyFloat_Check(cell.ptr()) == 0) return texts.emplace_back(nb::str(cell).c_str());
    // Among strings, a float such as 1.234 must not look as if its point could group digits.
    Cell read;
    std::string& text = texts.emplace_back(spell_number(PyFloat_AsDouble(cell.ptr())));
    return read_number(text, read) && read.is_doubtful ? text += '0' : text;
  }

  FrameColumn column_of_objects(const nb::object& cells, std::optional<Role> role) {
    std::vector<std::string_view>& own = strings.emplace_back();
    for (const nb::handle cell : nb::cast<nb::list>(owners.emplace_back(cells))) own.push_back(text_of(cell));
    if (own.size() != rows) throw InputError(name + ": its columns differ in length.");
    return {SourceColumn::Type::strings, role,
            [&own](std::size_t first, std::size_t count, SourceColumn& column, FrameColumn::Texts& /*texts*/) {
              column.strings.append(std::span(own).subspan(first, count));
            }};
  }

  /// From a pair of its kind and its cells, as _frames.py makes it.
  FrameColumn column_of(const nb::object& pair) {
    const auto kind = nb::cast<std::string>(pair[0]);
    const nb::object cells = pair[1];
    if (kind == "objects") return column_of_objects(cells, std::nullopt);
    if (kind == "large") return column_of_objects(cells, Role::numeric);
    if (kind == "floats") return column_of_values<float>(cells, SourceColumn::Type::numbers);
    return column_of_values<double>(cells, kind == "times" ? SourceColumn::Type::times : SourceColumn::Type::numbers);
  }
};

}  // namespace

std::shared_ptr<const Frame> frame_from(const nb::object& table, std::span<const std::string> wanted) {
  if (!nb::isinstance<nb::tuple>(table)) {
    void* stream = PyCapsule_GetPointer(table.ptr(), "arrow_array_stream");
    if (stream == nullptr) throw nb::python_error();
    return frame_of(*static_cast<ArrowArrayStream*>(stream), kFrameName);
  }
  const auto frame = std::make_shared<ArrayFrame>();
  frame->name = kFrameName;
  frame->names = ColumnNames(nb::cast<std::vector<std::string>>(table[0]));
  frame->names.check(frame->name);
  frame->rows = nb::cast<std::size_t>(table[1]);
  frame->columns.resize(frame->names.all().size());
  for (const std::string& name : wanted.empty() ? frame->names.all() : wanted) {
    const auto place = frame->names.find(name);
    if (!place) continue;
    const nb::object found = table[2](*place);
    frame->columns[*place] = frame->column_of(found);
    if (nb::cast<bool>(found[2])) frame->columns[*place].role = Role::categorical;
  }
  return frame;
}

}  // namespace sparsefit::python
