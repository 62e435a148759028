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

std::shared_ptr<const Frame> frame_of_capsule(const nb::object& capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw nb::python_error();
  return frame_of(*static_cast<ArrowArrayStream*>(stream), kFrameName);
}

/// pandas exports to Arrow only through pyarrow, which it does not require, and takes a millisecond for one row. So its
/// columns come one by one: as NumPy arrays, as lists of objects, or as Arrow tables if it holds them so.
struct ArrayFrame : Frame {
  std::vector<nb::object> owners;
  std::vector<std::shared_ptr<const Frame>> parts;  ///< other frames whose columns it has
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
    if (kind == "arrow") return parts.emplace_back(frame_of_capsule(cells))->columns.at(0);
    if (kind == "objects") return column_of_objects(cells, std::nullopt);
    if (kind == "large") return column_of_objects(cells, Role::numeric);
    if (kind == "floats") return column_of_values<float>(cells, SourceColumn::Type::numbers);
    return column_of_values<double>(cells, kind == "times" ? SourceColumn::Type::times : SourceColumn::Type::numbers);
  }
};

/// A column of the second replaces one of its name in the first.
std::shared_ptr<const Frame> side_by_side(const std::shared_ptr<const Frame>& first,
                                          const std::shared_ptr<const Frame>& second) {
  if (first->rows != second->rows) throw InputError(first->name + ": its columns differ in length.");
  const auto frame = std::make_shared<ArrayFrame>();
  static_cast<Frame&>(*frame) = *first;
  frame->parts = {first, second};
  std::vector<std::string> names = first->names.all();
  for (std::size_t at = 0; at < second->columns.size(); ++at) {
    const std::string& name = second->names.all()[at];
    const auto place = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (place == names.size()) names.push_back(name);
    frame->columns.resize(names.size());
    frame->columns[place] = second->columns[at];
  }
  frame->names = ColumnNames(std::move(names));
  return frame;
}

}  // namespace

std::shared_ptr<const Frame> frame_from(const nb::object& table, std::span<const std::string> wanted) {
  if (nb::isinstance<nb::list>(table)) return side_by_side(frame_from(table[0], wanted), frame_from(table[1], wanted));
  if (!nb::isinstance<nb::tuple>(table)) return frame_of_capsule(table);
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
