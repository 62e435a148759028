#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "base/error.hpp"
#include "io/rows/dataset_reader.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace sparsefit {
namespace {

using Row = std::pair<double, std::map<std::uint64_t, double>>;

std::string random_text(std::mt19937_64& random) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return choices.begin()[random() % choices.size()];
  };
  const std::uint64_t variety = random() % 3;  // ones, then floats, then doubles, so that storage must widen
  std::string text;
  for (std::uint64_t line = 0, lines = 1 + random() % 60; line < lines; ++line) {
    if (random() % 9 != 0) {
      text += pick({"1", "+1", "-1", "0", "2.5"});
      for (std::uint64_t pairs = random() % 12; pairs > 0; --pairs) {
        text += pick({" ", " ", " ", "\t", "  "});
        text += std::to_string(random() % 2 == 0 ? random() % 40 : random() >> random() % 64) + ':';
        const std::uint64_t level = std::min(variety, line / 15);
        text +=
            level == 0 ? "1" : pick({"1", "0", "-2", ".5", "1E+01", "12.", level == 1 ? "+3" : "1048576.0009765625"});
      }
    }
    text += pick({"", "", " ", " # 1:2 note"});
    text += pick({"\n", "\n", "\r\n", line + 1 == lines ? "" : " \r"});
  }
  return text;
}

/// The format at its plainest, one line after another.
std::vector<Row> read_serially(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::vector<Row> rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream tokens(line.substr(0, line.find('#')));
    std::string token;
    if (!(tokens >> token)) continue;
    Row& row = rows.emplace_back(std::stod(token), Row::second_type{});
    while (tokens >> token) row.second[std::stoull(token)] += std::stod(token.substr(token.find(':') + 1));
    std::erase_if(row.second, [](const auto& pair) { return pair.second == 0; });
  }
  return rows;
}

Dataset read_in_windows(const std::string& text, std::size_t window_bytes) {
  struct Temporary {
    std::string path = std::filesystem::temp_directory_path() / ("sparsefit-test-" + std::to_string(getpid()));
    ~Temporary() { std::remove(path.c_str()); }
  } const file;
  std::ofstream(file.path, std::ios::binary) << text;
  Observer silent;
  return read_dataset({file.path}, {.window_bytes = window_bytes}, silent);
}

std::vector<Row> rows_of(const Dataset& data) {
  std::vector<Row> rows(data.matrix.rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row].first = data.labels[row];
    data.matrix.for_each_in_row(
        row, [&](auto column, double value) { rows[row].second[data.features.ids[column]] = value; });
  }
  return rows;
}

}  // namespace

TEST_CASE("the parallel reader equals a serial one wherever the windows are cut") {
  std::mt19937_64 random(3);
  for (const std::size_t threads : {1U, 3U}) {
    pool_of(threads).run([&] {
      for (int trial = 0; trial < 150; ++trial) {
        const std::string text = random_text(random);
        const std::size_t window = 1 + random() % (trial % 2 == 0 ? 8 : 400);
        CAPTURE(threads, trial, window, text);
        const Dataset data = read_in_windows(text, window);
        REQUIRE((rows_of(data) == read_serially(text)));
        const Dataset whole = read_in_windows(text, 1 << 20);
        REQUIRE(std::ranges::equal(data.features.ids, whole.features.ids));
        REQUIRE(std::ranges::is_sorted(data.features.counts, std::greater<>()));
        REQUIRE(data.matrix.value_type() == whole.matrix.value_type());
      }
    });
  }
}

TEST_CASE("the first fault is reported at its line wherever the windows are cut") {
  std::string text;
  for (int line = 1; line <= 40; ++line) text += line == 17 || line == 30 ? "1 2:1 3:x\r\n" : "1 2:1 3:4\r\n";
  for (std::size_t window = 1; window < 100; ++window) {
    std::string message;
    try {
      read_in_windows(text, window);
    } catch (const InputError& error) {
      message = error.what();
    }
    CHECK(message.find(":17:7: '3:x'") != std::string::npos);
  }
}

TEST_CASE("a value of any length is the nearest double") {
  std::mt19937_64 random(5);
  const auto digits = [&](std::uint64_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + random() % 10);
    return text;
  };
  std::string text;
  for (int line = 0; line < 20'000; ++line) {
    text += random() % 2 == 0 ? "1 7:" : "1 7:-";
    text += digits(random() % 2 == 0 ? 1 : 1 + random() % 18);
    text += random() % 8 == 0 ? "" : '.' + digits(random() % 19);
    text += random() % 8 == 0 ? "e-3\n" : "\n";
  }
  CHECK((rows_of(read_in_windows(text, 1 << 14)) == read_serially(text)));
}

TEST_CASE("values are stored in the narrowest exact type") {
  CHECK(read_in_windows("1 1:1 2:1.0 3:0\n", 99).matrix.value_type() == ValueType::ones);
  CHECK(read_in_windows("1 1:1 2:0.25\n", 99).matrix.value_type() == ValueType::floats);
  CHECK(read_in_windows("1 1:1 2:0.1\n", 99).matrix.value_type() == ValueType::doubles);
  CHECK(read_in_windows("1 1:16777217\n", 99).matrix.value_type() == ValueType::doubles);
}

}  // namespace sparsefit
