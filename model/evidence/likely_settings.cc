#include "model/evidence/likely_settings.h"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"
#include "model/evidence/presets.h"

namespace tenure::evidence {
namespace {

using model::ElectorSettings;
using std::chrono::seconds;

constexpr int kOldestModel = 17;
constexpr char kUsualClientGo[] = "client-go@0.34";
constexpr char kOldestFabric8[] = "6.7.2";

// The lease, the deadline and the period of well-known programs, in seconds.
constexpr int kUsualTimings[][3] = {{15, 10, 2},   {15, 10, 5},  {10, 5, 2},
                                    {5, 3, 1},     {60, 40, 15}, {60, 30, 20},
                                    {137, 107, 26}};

Duration Within(const Reading<Duration>& reading, Duration guess) {
  if (reading.value) return *reading.value;
  if (reading.at_most && guess > *reading.at_most) {
    guess = std::max<Duration>(std::chrono::floor<seconds>(*reading.at_most),
                               seconds(1));
  }
  return std::max(guess, reading.at_least.value_or(guess));
}

ElectorSettings Overlay(const Settings& shown, ElectorSettings guess) {
  guess.renew_deadline = Within(shown.renew_deadline, guess.renew_deadline);
  guess.retry_period = Within(shown.retry_period, guess.retry_period);
  if (guess.lease_duration <= guess.renew_deadline) {
    guess.lease_duration =
        std::chrono::ceil<seconds>(guess.renew_deadline * 3 / 2);
  }
  guess.lease_duration = Within(shown.lease_duration, guess.lease_duration);
  if (!shown.renew_deadline.value &&
      guess.renew_deadline >= guess.lease_duration) {
    guess.renew_deadline = guess.lease_duration * 2 / 3;
  }
  if (shown.request_timeout.value) {
    guess.request_timeout = shown.request_timeout.value;
  }
  if (shown.release.value) guess.release = shown.release.value;
  return guess;
}

// A standby starts 1.6 periods after the lease runs out, on average.
std::optional<Duration> LeaseFromTakeover(const Incident& incident,
                                          const ElectorSettings& settings) {
  const Term* term = incident.term;
  Duration lease = -settings.retry_period * 8 / 5;
  if (incident.shape == Incident::Shape::kSlowStart) {
    lease += Between(*term->attempt, *term->start) + settings.retry_period;
  } else if (incident.gave_up() && incident.rival != nullptr) {
    lease += settings.retry_period + settings.renew_deadline +
             Between(*term->gave_up, *incident.rival->start);
  } else if (incident.rival != nullptr && term->last_renewal != nullptr) {
    lease += Between(*term->last_renewal, *incident.rival->start);
  }
  lease = std::chrono::round<seconds>(lease);
  return lease > settings.renew_deadline && lease <= std::chrono::hours(1)
             ? std::optional(lease)
             : std::nullopt;
}

// As if the first failure began the round, and each attempt failed at once.
// Times that are too rough to state a setting by are good enough to try.
std::optional<ElectorSettings> FromFailures(const Incident& incident,
                                            ElectorSettings guess) {
  if (!incident.gave_up() || incident.episode == nullptr) return std::nullopt;
  const Lines& failures = incident.episode->failures;
  guess.renew_deadline = std::chrono::round<seconds>(
      Between(*failures.front(), *incident.term->gave_up));
  const auto next =
      std::ranges::find_if(failures, [&](const Observation* line) {
        return Between(*failures.front(), *line) >
               std::chrono::milliseconds(500);
      });
  if (next == failures.end()) return std::nullopt;
  if (!IsAtDeadline(**next, incident.term->gave_up)) {
    guess.retry_period =
        std::chrono::round<seconds>(Between(*failures.front(), **next));
  }
  return guess;
}

std::vector<ElectorSettings> Guesses(const Diagnosis& diagnosis,
                                     const Incident& incident) {
  std::vector<ElectorSettings> guesses;
  const std::string& lock = diagnosis.election.lock;
  if (const Preset* preset = PresetOfLock(lock.substr(lock.find('/') + 1))) {
    const auto version =
        std::ranges::find(preset->version(), LikelyElector(diagnosis.library),
                          &Preset::Version::elector);
    guesses.push_back(SettingsOf(
        version != preset->version().end() ? *version : preset->version(0)));
  }
  for (const auto& [lease, deadline, period] : kUsualTimings) {
    guesses.push_back({seconds(lease), seconds(deadline), seconds(period)});
  }
  // Most programs that have a request timeout make it half the deadline.
  const Duration timeout =
      diagnosis.settings.request_timeout.value.value_or(Duration(0));
  if (timeout > Duration(0) && !diagnosis.settings.renew_deadline.at_most) {
    ElectorSettings halved = guesses.front();
    halved.renew_deadline = 2 * timeout;
    guesses.insert(guesses.begin(), halved);
  }
  if (const auto measured = FromFailures(incident, guesses.front())) {
    guesses.push_back(*measured);
  }
  // Unless the lock was free, a process waits for at least the lease.
  if (incident.term != nullptr && incident.term->attempt != nullptr) {
    const Duration wait =
        Between(*incident.term->attempt, *incident.term->start);
    std::ranges::stable_partition(guesses, [&](const ElectorSettings& each) {
      return each.lease_duration <= wait;
    });
  }
  return guesses;
}

}  // namespace

std::string LikelyElector(const Identification& library) {
  if (library.library == Library::kFabric8) {
    const std::string exact = "fabric8@" + library.highest;
    return model::PrepareElector(exact, {}).ok()
               ? exact
               : absl::StrCat("fabric8@", kOldestFabric8);
  }
  if (library.releases == kAnyRelease) return kUsualClientGo;
  const int lowest = model::ParseLibraryVersion(library.lowest)->minor;
  const int highest = model::ParseLibraryVersion(library.highest)->minor;
  for (int minor = highest; minor >= lowest; --minor) {
    std::string elector = absl::StrCat("client-go@0.", minor);
    if (minor >= 20 && !model::IsUncheckedModel(elector)) return elector;
  }
  if (highest < kOldestModel) return absl::StrCat("client-go@0.", kOldestModel);
  return "client-go@" + (lowest == highest ? library.lowest : library.highest);
}

std::vector<ElectorSettings> LikelySettings(const Diagnosis& diagnosis,
                                            const Incident& incident) {
  std::vector<ElectorSettings> all;
  const auto add = [&](const ElectorSettings& guess) {
    const auto key = [](const ElectorSettings& each) {
      return std::tie(each.lease_duration, each.renew_deadline,
                      each.retry_period, each.request_timeout, each.release);
    };
    const ElectorSettings settings = Overlay(diagnosis.settings, guess);
    if (std::ranges::count(all, key(settings), key) == 0)
      all.push_back(settings);
  };
  for (const ElectorSettings& guess : Guesses(diagnosis, incident)) {
    ElectorSettings settings = Overlay(diagnosis.settings, guess);
    // A release that succeeds logs nothing.
    const bool usual = settings.release.value_or(false);
    for (const bool measured : {false, true}) {
      const std::optional<Duration> lease =
          LeaseFromTakeover(incident, settings);
      if (measured && lease) settings.lease_duration = *lease;
      for (const bool release : {usual, !usual}) {
        settings.release = release;
        add(settings);
      }
    }
  }
  return all;
}

}  // namespace tenure::evidence
