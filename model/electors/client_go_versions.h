#ifndef TENURE_MODEL_ELECTORS_CLIENT_GO_VERSIONS_H_
#define TENURE_MODEL_ELECTORS_CLIENT_GO_VERSIONS_H_

#include <algorithm>
#include <initializer_list>

#include "model/electors/go_rest_client.h"
#include "model/electors/version.h"

namespace tenure::model {

// Whether `version` has a change of 0.20 that was also made in these earlier
// releases.
inline bool HasBackport(LibraryVersion version,
                        std::initializer_list<LibraryVersion> backports) {
  return version.minor >= 20 ||
         std::ranges::any_of(backports, [&](LibraryVersion backport) {
           return version.minor == backport.minor && version >= backport;
         });
}

// All that differs between versions of client-go.
struct ClientGoSwitches {
  explicit ClientGoSwitches(LibraryVersion version)
      : can_cancel(version.minor >= 18),
        release_is_valid(
            HasBackport(version, {{0, 17, 14}, {0, 18, 12}, {0, 19, 4}})),
        failed_put_blanks_cache(
            !HasBackport(version, {{0, 18, 12}, {0, 19, 4}})),
        failed_get_blanks_cache(version.minor <= 25),
        expires_by_record(version.minor >= 27),
        fast_path(version.minor >= 30),
        release_has_deadline(version.minor >= 31),
        grid_starts_with_round(version.minor >= 32),
        release_reads_first(version.minor >= 34),
        release_retries_conflicts(version.minor >= 37),
        release_checks_holder(version.minor >= 38),
        transport{
            .checks_health = HasBackport(version, {{0, 18, 18}, {0, 19, 5}}),
            .retries_lost_connection = version.minor >= 32,
            // 0.17 does not wait for its attempt.
            .interrupts_wait = version.minor >= 33 || version.minor == 17} {}

  bool can_cancel;
  bool release_is_valid;
  bool failed_put_blanks_cache;
  bool failed_get_blanks_cache;
  bool expires_by_record;
  bool fast_path;
  bool release_has_deadline;
  bool grid_starts_with_round;
  bool release_reads_first;
  bool release_retries_conflicts;
  bool release_checks_holder;
  GoRestClient::Features transport;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_ELECTORS_CLIENT_GO_VERSIONS_H_
