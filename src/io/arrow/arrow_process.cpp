#include "io/arrow/arrow_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "io/stream/byte_source.hpp"
#include "runtime/platform.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): POSIX puts it in no header

namespace sparsefit {
namespace {

constexpr std::string_view kArrowGreeting = "sparsefit-arrow 1";

/// The stated one, or else any beside this program and then any on the PATH.
std::vector<std::string> arrow_programs() {
  if (const char* stated = std::getenv("SPARSEFIT_ARROW"); stated != nullptr && *stated != '\0') return {stated};
  std::vector<std::string> programs;
  for (const std::string& own : platform::program_paths()) {
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(own, error);
    if (!error) programs.push_back(path.parent_path() / "sparsefit-arrow");
  }
  programs.erase(std::ranges::unique(programs).begin(), programs.end());
  programs.emplace_back("sparsefit-arrow");
  return programs;
}

std::string as_bytes(std::uint64_t number) {
  std::string bytes(sizeof number, '\0');
  std::memcpy(bytes.data(), &number, sizeof number);
  return bytes;
}

BrokenStream lost_process() { return {"sparsefit-arrow crashed on it, or ran out of memory"}; }

}  // namespace

ArrowProcess::ArrowProcess(const std::string& name) {
  for (const std::string& program : arrow_programs()) {
    if (start(program)) return;
    stop();
  }
  throw InputError(name +
                   ": Parquet and Arrow files need Apache Arrow, which was not found. Run `pip install pyarrow`, or "
                   "build sparsefit in the conda environment of environment.yml.");
}

bool ArrowProcess::start(const std::string& program) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  Descriptor ours(ends[0]);
  Descriptor theirs(ends[1]);
  // Where the system allows so much, a whole batch is sent without waiting for us.
  constexpr int kSocketBytes = 1 << 22;
  setsockopt(theirs, SOL_SOCKET, SO_SNDBUF, &kSocketBytes, sizeof kSocketBytes);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, theirs, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, theirs, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // In a group of its own, Ctrl-C does not reach it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string word = program;
  const std::array<char*, 2> words{word.data(), nullptr};
  if (posix_spawnp(&process_, word.c_str(), &files, &attributes, words.data(), environ) != 0) process_ = 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(theirs.release());
  socket_ = process_ == 0 ? nullptr : fdopen(ours, "r");
  if (socket_ == nullptr) return false;
  ours.release();
  const std::string expected = as_bytes(kArrowGreeting.size()).append(kArrowGreeting);
  std::string greeting(expected.size(), '\0');
  try {
    take(greeting.data(), greeting.size());
  } catch (const BrokenStream&) {
    return false;
  }
  return greeting == expected;
}

void ArrowProcess::stop() {
  if (socket_ != nullptr) std::fclose(std::exchange(socket_, nullptr));
  if (process_ == 0) return;
  kill(process_, SIGKILL);  // it has nothing to save
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
}

void ArrowProcess::ask(std::string_view request) {
  while (!request.empty()) {
    const ssize_t count = send(fileno(socket_), request.data(), request.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw lost_process();
    request.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

void ArrowProcess::take(void* start, std::size_t bytes) {
  for (std::size_t filled = 0; filled < bytes; std::clearerr(socket_)) {
    filled += std::fread(static_cast<char*>(start) + filled, 1, bytes - filled, socket_);
    if (filled < bytes && (std::feof(socket_) != 0 || errno != EINTR)) throw lost_process();
  }
}

std::int64_t ArrowProcess::take_number() {
  std::int64_t number = 0;
  take(&number, sizeof number);
  return number;
}

std::string ArrowProcess::take_text() {
  std::string text(static_cast<std::size_t>(take_number()), '\0');
  take(text.data(), text.size());
  return text;
}

void ArrowProcess::take_error() {
  const std::string error = take_text();
  if (error.empty()) return;
  const std::string line = error.substr(0, error.find('\n'));
  throw BrokenStream{printable(line.substr(0, line.find_last_not_of(". ") + 1))};
}

ArrowArray& ArrowProcess::take_array(ArrowStore& store) {
  ArrowArray& array = store.arrays.emplace_back();
  for (std::int64_t* number : {&array.length, &array.null_count, &array.offset, &array.n_buffers})
    *number = take_number();
  std::vector<const void*>& addresses = store.addresses.emplace_back(static_cast<std::size_t>(array.n_buffers));
  for (const void*& address : addresses) {
    Buffer<char>& buffer = store.buffers.emplace_back(static_cast<std::size_t>(take_number()));
    take(buffer.data(), buffer.size());
    address = buffer.empty() ? nullptr : buffer.data();
  }
  array.buffers = addresses.data();
  return array;
}

std::optional<std::size_t> ArrowProcess::take_batch(ArrowStore& store, std::vector<const ArrowArray*>& columns) {
  is_ahead_ = false;
  take_error();
  const std::int64_t rows = take_number();
  if (rows < 0) return std::nullopt;
  columns.clear();
  for (const bool is_coded : is_coded_) {
    ArrowArray& array = take_array(store);
    if (is_coded) array.dictionary = &take_array(store);
    columns.push_back(&array);
  }
  return rows;
}

std::vector<ArrowField> ArrowProcess::open(const std::string& path, std::span<const std::size_t> places,
                                           std::size_t batch_rows) {
  try {
    ArrowStore unwanted;
    std::vector<const ArrowArray*> columns;
    if (is_ahead_) take_batch(unwanted, columns);
  } catch (const BrokenStream&) {  // NOLINT(bugprone-empty-catch): whoever wants that batch meets its fault
  }
  std::string request = as_bytes(batch_rows) + as_bytes(path.size()) + path + as_bytes(places.size());
  for (const std::size_t place : places) request += as_bytes(place);
  ask(request);
  take_error();
  std::vector<ArrowField> fields(static_cast<std::size_t>(take_number()));
  for (ArrowField& field : fields) {
    for (std::string* text : {&field.name, &field.type.format, &field.type.index_format}) *text = take_text();
  }
  is_coded_.clear();
  for (const std::size_t place : places) is_coded_.push_back(place < fields.size() && fields[place].type.is_coded());
  return fields;
}

std::optional<std::size_t> ArrowProcess::next(ArrowStore& store, std::vector<const ArrowArray*>& columns) {
  if (!is_ahead_) ask(as_bytes(0));
  const std::optional<std::size_t> rows = take_batch(store, columns);
  is_ahead_ = rows.has_value();
  if (is_ahead_) ask(as_bytes(0));
  return rows;
}

}  // namespace sparsefit
