#include "io/stream/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "runtime/platform.hpp"

namespace sparsefit {
namespace {

namespace fs = std::filesystem;

bool same_file(const struct stat& a, const struct stat& b) { return a.st_dev == b.st_dev && a.st_ino == b.st_ino; }

std::string fresh_name_beside(const fs::path& target) {
  static std::atomic<unsigned> serial{0};
  const std::string name = fmt::format(".sparsefit-{}-{}-{}.tmp", getpid(), time(nullptr), serial++);
  return target.parent_path() / name;
}

/// Some file systems have no way to wait.
bool reaches_disk(int descriptor) { return fdatasync(descriptor) == 0 || errno == EINVAL; }

const char* remedy(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR: return "Create the folder, or choose another path";
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "Free some space, or choose another disk";
    case EISDIR: return "Name a file, not a folder";
    case EBADF: return "Leave it open, or send it to /dev/null";
    case EPIPE: return "The program reading the output ended early";
    default: return "Check the permissions, or choose another path";
  }
}

}  // namespace

std::string follow_links(const std::string& path) {
  fs::path end = path;
  std::error_code error;
  for (int hops = 0; hops < 40 && fs::is_symlink(end, error); ++hops)
    end = end.parent_path() / fs::read_symlink(end, error);
  return end;
}

OutputFile::OutputFile(const std::string& path) : name_(path == "-" ? "standard output" : printable(path)) {
  struct stat existing{};
  const bool exists = path != "-" && stat(path.c_str(), &existing) == 0;
  if (!exists && path != "-" && errno != ENOENT) fail();
  struct stat standard_output{};
  is_standard_output_ = path == "-" || (exists && path != "/dev/null" && fstat(STDOUT_FILENO, &standard_output) == 0 &&
                                        same_file(existing, standard_output));
  if (is_standard_output_) {
    descriptor_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && (!S_ISREG(existing.st_mode) || names_a_stream(path))) {
    // A file behind /dev/fd/3 was opened by the shell, which has emptied it if that was wanted.
    descriptor_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
  } else {
    replaces_ = exists;
    if (replaces_ && access(path.c_str(), W_OK) != 0) fail();
    target_ = follow_links(path);  // so that renaming keeps them
    check_replaceable();
    open_temporary();
    keeps_rights_ =
        !replaces_ || descriptor_ < 0 ||
        (platform::copy_attributes(target_, descriptor_) && fchmod(descriptor_, existing.st_mode & 0777) == 0 &&
         fchown(descriptor_, existing.st_uid, existing.st_gid) == 0);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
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
  descriptor_ = Descriptor(platform::open_nameless(fs::path(target_).parent_path() / "."));
  if (descriptor_ >= 0) return;
  const std::string name = fresh_name_beside(target_);
  descriptor_ = Descriptor(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, replaces_ ? 0600 : 0666));
  if (descriptor_ >= 0) temporary_ = name;
}

void OutputFile::fail() const {
  const int error = errno;
  const std::string message = fmt::format("{}: cannot write: {}. {}.", name_, std::strerror(error), remedy(error));
  if (error == EPIPE) throw ClosedPipe(message);
  throw InputError(message);
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(descriptor_, bytes)) fail();
}

void OutputFile::set_older_aside() {
  const fs::path target = target_;
  std::error_code error;
  if (!fs::is_regular_file(target, error) || fs::file_size(target, error) == 0) return;
  for (int copy = 1; older_.empty(); ++copy) {
    const fs::path name =
        target.parent_path() / fmt::format("{}.previous{}{}", target.stem().string(),
                                           copy == 1 ? "" : fmt::format("-{}", copy), target.extension().string());
    // A second name costs no space, but would share a write in place.
    if (keeps_rights_) fs::create_hard_link(target, name, error);
    if (!keeps_rights_ || (error && error != std::errc::file_exists)) fs::copy_file(target, name, error);
    if (error == std::errc::file_exists) continue;
    if (error) throw InputError(fmt::format("{}: cannot keep the older file beside it: {}.", name_, error.message()));
    older_ = name;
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
    is_sound = count > 0 && write_all(target, {block.data(), static_cast<std::size_t>(count)});
    done += count;
  }
  is_sound = is_sound && ftruncate(target, size) == 0 && reaches_disk(target);
  if (close(target) != 0 || !is_sound) fail();
}

void OutputFile::commit() {
  if (keeps_older_) set_older_aside();
  if (!keeps_rights_) return copy_over_target();
  // Waiting for the disk matters only when a power cut could otherwise cost an older file.
  if (replaces_ && !reaches_disk(descriptor_)) fail();
  if (!target_.empty() && temporary_.empty()) {
    const std::string name = fresh_name_beside(target_);
    if (!platform::give_name(descriptor_, name)) fail();
    temporary_ = name;
  }
  if (close(descriptor_.release()) != 0) fail();
  if (!target_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

}  // namespace sparsefit
