#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/libsvm/row_parser.hpp"
#include "runtime/cluster.hpp"
#include "runtime/observer.hpp"

namespace sparsefit {

/// Compares libsvm or binary files that are read as one, since a wildcard easily takes a file too many.
class FileProfiles {
 public:
  explicit FileProfiles(const std::vector<std::string>& paths);

  /// Takes some rows of paths[file].
  void add(std::size_t file, const ParsedRows& rows);
  /// Refuses a file without features, a binary copy of the others, and ids that count from different bases. Collective.
  void check(Cluster& cluster, Observer& observer);

 private:
  static constexpr std::size_t kLowIds = 256;

  /// Sums are doubles, so that the ranks can add theirs.
  struct Profile {
    IdRange ids;
    double rows = 0;
    double content = 0;                       ///< a sum of the entries' hashes, for which their order does not matter
    double sampled = 0;                       ///< the first rows
    std::array<double, kLowIds> counts = {};  ///< per id, the sampled rows that have it

    void include(const Profile& other);
    /// Pearson's χ² between the frequencies of id j here and of id j + shift there.
    [[nodiscard]] double distance(const Profile& other, std::size_t shift) const;
  };

  void check_features() const;
  void check_copies(Observer& observer) const;
  void check_bases(Observer& observer) const;

  const std::vector<std::string>& paths_;
  std::vector<Profile> profiles_;  ///< none for a single file
  std::vector<bool> is_binary_;
  bool has_both_formats_ = false;
};

}  // namespace sparsefit
