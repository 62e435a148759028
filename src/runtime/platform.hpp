#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// The calls that only Linux has. Each has a fallback in POSIX, which SPARSEFIT_PORTABLE_CALLS selects on Linux too.
namespace sparsefit::platform {

/// Gives an anonymous mapping more bytes, perhaps at another address. Null, with the mapping intact, if it cannot.
void* grow_mapping(void* start, std::size_t bytes, std::size_t new_bytes);
void prefer_huge_pages(void* start, std::size_t bytes);
/// Lets the heap serve blocks of up to `largest_block` bytes, and keep so many that were freed.
void tune_heap(int largest_block, int kept_bytes, bool has_one_arena);

/// Those that this process, or another, may run on.
std::size_t allowed_cores(int process = 0);

/// This program's file, and the path by which it was called, which may be that of a script that started it.
std::vector<std::string> program_paths();

/// Takes the disk space for a file's first bytes now, where the file system can. False if there is none.
bool reserve_space(int descriptor, std::uint64_t bytes);
/// A file that leaves nothing behind until it gets a name; −1 if there are no such files.
int open_nameless(const std::string& folder);
bool give_name(int descriptor, const std::string& path);
/// Gives an open file the access control list and the other extended attributes of `path`. False if that fails for the
/// list.
bool copy_attributes(const std::string& path, int descriptor);

/// Either stops a file from being replaced.
bool is_append_only(const std::string& path);
bool is_mount_point(const std::string& path);

}  // namespace sparsefit::platform
