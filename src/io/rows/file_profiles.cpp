#include "io/rows/file_profiles.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "base/error.hpp"
#include "io/binary/binary_reader.hpp"
#include "io/shards/shard_agreement.hpp"
#include "io/stream/byte_source.hpp"

namespace sparsefit {

FileProfiles::FileProfiles(const std::vector<std::string>& paths)
    : paths_(paths), profiles_(paths.size() > 1 ? paths.size() : 0) {
  for (std::size_t file = 0; file < profiles_.size(); ++file) {
    is_binary_.push_back(is_binary_data(paths[file]));
    has_both_formats_ = has_both_formats_ || is_binary_[file] != is_binary_[0];
  }
}

void FileProfiles::Profile::include(const Profile& other) {
  ids.include(other.ids);
  rows += other.rows;
  content += other.content;
  sampled += other.sampled;
  for (std::size_t id = 0; id < kLowIds; ++id) counts[id] += other.counts[id];
}

double FileProfiles::Profile::distance(const Profile& other, std::size_t shift) const {
  double sum = 0;
  for (std::size_t id = 0; id + 1 < kLowIds; ++id) {
    const double here = counts[id];
    const double there = other.counts[id + shift];
    if (here + there > 0) sum += std::pow(here * other.sampled - there * sampled, 2) / (here + there);
  }
  return sum / (sampled * other.sampled);
}

void FileProfiles::add(std::size_t file, const ParsedRows& rows) {
  constexpr double kMostSampled = 10'000;
  if (profiles_.empty()) return;
  Profile& profile = profiles_[file];
  profile.rows += static_cast<double>(rows.size());
  for (std::size_t row = 0; row < rows.size() && profile.sampled < kMostSampled; ++row) {
    ++profile.sampled;
    for (auto entry = rows.offsets[row]; entry < rows.offsets[row + 1]; ++entry) {
      if (rows.ids[entry] < kLowIds) ++profile.counts[rows.ids[entry]];
    }
  }
  if (!rows.ids.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(rows.ids);
    profile.ids.include({lowest, highest});
  }
  for (std::size_t entry = 0; has_both_formats_ && entry < rows.ids.size(); ++entry) {
    // Sixteen bits each keep the sum exact.
    constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
    profile.content += static_cast<double>(
        (rows.ids[entry] * kMixer ^ std::bit_cast<std::uint64_t>(rows.values[entry])) * kMixer >> 48);
  }
}

void FileProfiles::check_features() const {
  if (std::ranges::all_of(profiles_, &IdRange::empty, &Profile::ids)) return;
  for (std::size_t file = 0; file < profiles_.size(); ++file) {
    if (!profiles_[file].ids.empty() || profiles_[file].rows < 2) continue;
    throw InputError(display_name(paths_[file]) +
                     ": no row has a feature, so this looks like predictions, folds or weights, and not like the other "
                     "files. Leave it out; to write it, pass -o FILE; to use it as data, join the files with cat.");
  }
}

void FileProfiles::check_copies(Observer& observer) const {
  if (!has_both_formats_) return;
  Profile all_text;
  for (std::size_t file = 0; file < profiles_.size(); ++file) {
    if (!is_binary_[file]) all_text.include(profiles_[file]);
  }
  for (std::size_t file = 0; file < profiles_.size(); ++file) {
    const Profile& own = profiles_[file];
    if (!is_binary_[file] || own.ids.empty()) continue;
    const auto is_same = [&](const Profile& other) { return other.rows == own.rows && other.content == own.content; };
    const auto copies = std::ranges::count_if(profiles_, is_same);
    if (copies == 1 && !is_same(all_text)) continue;
    const std::string message =
        display_name(paths_[file]) +
        ": it was converted from data that is named too, so the rows count twice. Name one of the two.";
    // Converting leaves one copy. More of them are probably meant.
    if (copies <= 2) throw InputError(message);
    return observer.warn(message);
  }
}

void FileProfiles::check_bases(Observer& observer) const {
  constexpr double kLeastRows = 5;
  constexpr double kLeastEvidence = 10;
  const auto has_id_0 = [](const Profile& profile) { return profile.ids.first == 0; };
  const auto example = static_cast<std::size_t>(std::ranges::find_if(profiles_, has_id_0) - profiles_.begin());
  Profile zero_based;
  for (const Profile& profile : profiles_) {
    if (has_id_0(profile)) zero_based.include(profile);
  }
  for (std::size_t file = 0; file < profiles_.size() && example < profiles_.size(); ++file) {
    const Profile& own = profiles_[file];
    if (has_id_0(own) || own.ids.empty() || own.ids.last == zero_based.ids.last) continue;
    // In sparse data the lowest and the highest id may be absent by chance, so the frequencies decide.
    const double shifted = zero_based.distance(own, 1);
    const bool is_shifted = zero_based.counts[0] >= kLeastRows && own.sampled >= kLeastRows &&
                            zero_based.distance(own, 0) > shifted + larger(kLeastEvidence, shifted / 2);
    if (!is_shifted && own.ids.last - 1 != zero_based.ids.last) continue;
    const std::string message = fmt::format(
        "{}: the feature ids run from {} to {}, but from 0 to {} in {}. If one is zero-based and the other one-based, "
        "every feature is shifted. Write all files with one index base; if they have one, join them with cat.",
        display_name(paths_[file]), own.ids.first, own.ids.last, profiles_[example].ids.last,
        display_name(paths_[example]));
    if (is_shifted) throw InputError(message);
    observer.warn(message);
  }
}

void FileProfiles::check(Cluster& cluster, Observer& observer) {
  if (profiles_.empty()) return;
  for (const Buffer<Profile>& theirs :
       gather_arrays<Profile>(cluster, std::exchange(profiles_, std::vector<Profile>(paths_.size())))) {
    for (std::size_t file = 0; file < profiles_.size(); ++file) profiles_[file].include(theirs[file]);
  }
  check_features();
  check_copies(observer);
  check_bases(observer);
}

}  // namespace sparsefit
