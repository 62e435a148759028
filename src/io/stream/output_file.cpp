#include "io/stream/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/platform.hpp"

namespace sparsefit {
namespace {

namespace fs = std::filesystem;

bool same_file(const struct stat& a, const struct stat& b) { return a.st_dev == b.st_dev && a.st_ino == b.st_ino; }

/// The file that `path` leads to, even if it does not exist yet, so that renaming keeps symbolic links.
fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, error); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

std::string fresh_name_beside(const fs::path& target) {
  static std::atomic<unsigned> serial{0};
  const std::string name = fmt::format(".sparsefit-{}-{}-{}.tmp", getpid(), time(nullptr), serial++);
  return target.parent_path() / name;
}

const char* remedy(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR: return "Create the folder, or choose another path";
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "Free some space, or choose another disk";
    case EISDIR: return "Name a file, not a folder";
    case EPIPE: return "The program reading the output ended early";
    default: return "Check the permissions, or choose another path";
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::vector<std::string>& inputs)
    : name_(path == "-" ? "standard output" : printable(path)) {
  struct stat existing{};
  const bool exists = path != "-" && stat(path.c_str(), &existing) == 0;
  if (!exists && path != "-" && errno != ENOENT) fail();
  replaces_ = exists && S_ISREG(existing.st_mode);
  for (const std::string& input : inputs) {
    struct stat other{};
    const int found = input == "-" ? fstat(STDIN_FILENO, &other) : stat(input.c_str(), &other);
    if (replaces_ && found == 0 && same_file(existing, other)) {
      throw UsageError(fmt::format("{}: the output is also an input. Choose another output path.", name_));
    }
  }
  struct stat standard_output{};
  if (path == "-" || (exists && fstat(STDOUT_FILENO, &standard_output) == 0 && same_file(existing, standard_output))) {
    descriptor_ = dup(STDOUT_FILENO);
    is_standard_output_ = path != "/dev/null";
  } else if (exists && !replaces_) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (replaces_ && access(path.c_str(), W_OK) != 0) fail();
    target_ = follow_links(path);
    check_replaceable();
    open_temporary();
    if (replaces_ && descriptor_ >= 0) {
      keeps_owner_ = fchown(descriptor_, existing.st_uid, existing.st_gid) == 0;
      fchmod(descriptor_, existing.st_mode & 0777);
    }
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::check_replaceable() const {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: cannot write: {}, so it cannot be replaced. Choose another path.", name_, cause));
  };
  const std::string parent = fs::path(target_).parent_path() / ".";
  struct stat folder{};
  struct stat file{};
  if (stat(parent.c_str(), &folder) != 0 || (replaces_ && stat(target_.c_str(), &file) != 0)) return;
  if (platform::is_append_only(parent) || platform::is_append_only(target_))
    refuse("the file or its folder is append-only");
  if (platform::is_mount_point(target_)) refuse("the file itself is mounted, not its folder");
  const uid_t user = geteuid();
  if (replaces_ && (folder.st_mode & S_ISVTX) != 0 && user != 0 && user != file.st_uid && user != folder.st_uid)
    refuse("the file is another user's, in a sticky folder");
}

void OutputFile::open_temporary() {
  // A file without a name leaves nothing behind, even after SIGKILL.
  descriptor_ = platform::open_nameless(fs::path(target_).parent_path() / ".");
  if (descriptor_ >= 0) return;
  const std::string name = fresh_name_beside(target_);
  descriptor_ = open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor_ >= 0) temporary_ = name;
}

void OutputFile::name_temporary() {
  const std::string name = fresh_name_beside(target_);
  if (!platform::give_name(descriptor_, name)) fail();
  temporary_ = name;
}

void OutputFile::fail() const {
  const int error = errno;
  const std::string message = fmt::format("{}: cannot write: {}. {}.", name_, std::strerror(error), remedy(error));
  if (error == EPIPE) throw ClosedPipe(message);
  throw InputError(message);
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

/// Only root may give a file away, so another user's file keeps its owner by being written in place. Reserving the
/// space first means that a full disk leaves it as it was.
void OutputFile::copy_over_target() {
  const off_t size = lseek(descriptor_, 0, SEEK_CUR);
  const int target = open(target_.c_str(), O_WRONLY | O_CLOEXEC);
  if (target < 0) fail();
  bool is_sound = platform::reserve_space(target, static_cast<std::uint64_t>(size));
  std::array<char, 1 << 16> block;
  for (off_t done = 0; is_sound && done < size;) {
    const ssize_t count = pread(descriptor_, block.data(), block.size(), done);
    const ssize_t written = count > 0 ? pwrite(target, block.data(), static_cast<std::size_t>(count), done) : -1;
    is_sound = written > 0;
    done += written;
  }
  is_sound = is_sound && ftruncate(target, size) == 0 && fdatasync(target) == 0;
  if (close(target) != 0 || !is_sound) fail();
}

void OutputFile::commit() {
  if (!keeps_owner_) return copy_over_target();
  if (!target_.empty()) {
    // Waiting for the disk matters only when a power cut could otherwise cost an older file.
    if (replaces_ && fdatasync(descriptor_) != 0) fail();
    if (temporary_.empty()) name_temporary();
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (!target_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

}  // namespace sparsefit
