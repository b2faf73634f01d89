#include "model/evidence/messages.h"

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/check.h"
#include "lib/os/duration_text.h"
#include "model/evidence/client_go_lines.h"
#include "re2/re2.h"
#include "re2/set.h"

namespace tenure::evidence {
namespace {

using enum Kind;

struct Known {
  Kind kind;
  // The message, as reports quote it. It is also the pattern, if there is none.
  const char* text;
  // A group named "lock" or "value" is kept.
  const char* pattern = nullptr;
  Library library = Library::kClientGo;
  // The minor versions of client-go that word it so.
  int first = 0;
  int last = 1000;
  bool from_controller_runtime = false;
};

#define TENURE_WORD R"([^\s"\\]{1,320})"
#define TENURE_LOCK R"((?P<lock>[^\s"\\/:]{0,253}/[^\s"\\]{1,320}))"
#define TENURE_VALUE "(?P<value>" TENURE_WORD ")"

constexpr Library kGo = Library::kClientGo;
constexpr Library kProgram = Library::kUnknown;

// The first that matches is taken.
constexpr Known kMessages[] = {
    {kAttempting, "attempting to acquire leader lease",
     "attempting to acquire leader lease +" TENURE_LOCK, kGo, 0, 34},
    {kAttempting, "Attempting to acquire leader lease", nullptr, kGo, 35},
    {kAcquired, "successfully acquired lease",
     "successfully acquired lease " TENURE_LOCK, kGo, 0, 34},
    {kAcquired, "Successfully acquired lease", nullptr, kGo, 35},
    {kRenewed, "successfully renewed lease",
     "successfully renewed lease " TENURE_LOCK, kGo, 0, 34},
    {kRenewed, "Successfully renewed lease", nullptr, kGo, 35},
    {kRecovered, "Successfully recovered lease", nullptr, kGo, 38},
    {kHeldByOther, "lock is held and has not yet expired",
     "lock is held by " TENURE_VALUE " and has not yet expired", kGo, 0, 34},
    {kHeldByOther, "Lease is held and has not yet expired",
     "Lease is held (?:by )?and has not yet expired", kGo, 35},
    {kFastWriteFailed, "Failed to update lock optimitically", nullptr, kGo, 30,
     31},
    {kFastWriteFailed, "Failed to update lock optimistically", nullptr, kGo, 32,
     34},
    {kFastWriteFailed, "Failed to update lease optimistically", nullptr, kGo,
     35},
    {kReadFailed, "error retrieving resource lock",
     "error retrieving resource lock " TENURE_LOCK, kGo, 0, 34},
    {kReleaseReadFailed, "error retrieving resource lock",
     R"(error retrieving resource lock(?:\\*"|\\t|\s+\{))", kGo, 35},
    {kReadFailed, "Error retrieving lease lock", nullptr, kGo, 35},
    {kWriteFailed, "Failed to update lock", "Failed to update lock: ", kGo, 0,
     34},
    // The kubelet logs the same words for its node's Lease, but names no lock.
    {kWriteFailed, "Failed to update lease",
     R"(Failed to update lease\b.*\block\\*"?[=:])", kGo, 35},
    {kGaveUp, "failed to renew lease", "failed to renew lease " TENURE_LOCK,
     kGo, 0, 34},
    {kGaveUp, "Failed to renew lease",
     R"(Failed to renew lease(?:\\*"|\\t|\s+\{))", kGo, 35},
    {kReleaseFailed, "Failed to release lock", "Failed to release lock: ", kGo,
     0, 34},
    {kReleaseFailed, "Failed to release lease",
     R"(Failed to release lease(?:\\*"|\\t|\s+\{))", kGo, 35},

    {kReleaseFailed, "Exception occurred while releasing lock", nullptr,
     Library::kFabric8},
    {kWriteFailed, "Exception occurred while acquiring lock", nullptr,
     Library::kFabric8},
    {kAttempting, "Attempting to acquire leader lease",
     R"(Attempting to acquire leader lease '\w+Lock: )", Library::kFabric8},
    {kAcquired, "Successfully Acquired leader lease", nullptr,
     Library::kFabric8},
    {kGaveUp, "Renew deadline reached",
     R"(Renew deadline reached after \d+ seconds while renewing lock)",
     Library::kFabric8},
    {kVersion, "kubernetes-client-api",
     R"(kubernetes-client(?:-api)?-(?P<value>\d{1,2}\.\d{1,3}\.\d{1,3})\.jar)",
     Library::kFabric8},
    // These are the words of Strimzi's callbacks.
    {kAcquired, "Started being a leader", nullptr, Library::kFabric8},
    {kStopped, "Stopped being a leader", nullptr, Library::kFabric8},
    {kNewLeader, "The new leader is",
     R"(The new leader is(?: (?P<value>[\w.-]{0,253}))?\s*(?:$|\\n|"))",
     Library::kFabric8},

    {kWaitingForLife, "Not the leader. Waiting.", nullptr,
     Library::kLeaderForLife},
    {kAcquired, "Became the leader.", nullptr, Library::kLeaderForLife},

    // A manager that was asked to stop logs a loss as well.
    {kStopRequested, "error received after stop sequence was engaged",
     "error received after stop sequence was engaged.*leader election lost",
     kProgram, 0, 1000, true},
    {kStopRequested, "Stopping and waiting for leader election runnables",
     nullptr, kProgram, 0, 1000, true},
    {kShutDown, "Wait completed, proceeding to shutdown the manager", nullptr,
     kProgram, 0, 1000, true},
    {kStopped, "leader election lost",
     "(?:problem running manager|main.main|LeaderElector).*leader election "
     "lost",
     kProgram, 0, 1000, true},
    {kStopped, "leader election lost", "[Ll]eader ?election lost", kProgram},
    {kStopped, "leadership lost",
     "(?i:leadership lost|lost leadership|lost master|leader lost)", kProgram},
    {kStopped, "no longer the leader", "[Nn]o longer (?:the )?leader",
     kProgram},
    // An Event in another program's log has a name before these words.
    {kStopped, "stopped leading",
     R"((?:\] |\] "|msg\\*"?[:=]\\*")[Ss]topped leading)", kProgram},
    {kShutDown, "Requested to terminate, exiting", nullptr, kProgram},
    {kRestarted, "Scheduled restart job",
     R"((?P<value>[\w@.-]{1,200})\.service: Scheduled restart job)", kProgram},
    {kFlag, "FLAG: --leader-elect-lease-duration",
     R"(FLAG: --leader-elect-lease-duration=\\*"(?P<value>[\d.hms]{2,20})\\*")",
     kProgram},
    {kFlag, "FLAG: --leader-elect-renew-deadline",
     R"(FLAG: --leader-elect-renew-deadline=\\*"(?P<value>[\d.hms]{2,20})\\*")",
     kProgram},
    {kFlag, "FLAG: --leader-elect-retry-period",
     R"(FLAG: --leader-elect-retry-period=\\*"(?P<value>[\d.hms]{2,20})\\*")",
     kProgram},
    {kFlag, "FLAG: --config", R"(FLAG: --config=\\*"[^\\"])", kProgram},
};

struct KnownError {
  Failure failure;
  const char* text;
};

// The first that the line contains is taken.
constexpr KnownError kErrors[] = {
    {Failure::kWebhook, "failed calling webhook"},
    {Failure::kWebhook, "admission webhook"},
    {Failure::kCertificate, "certificate has expired or is not yet valid"},
    {Failure::kCertificate, "x509: certificate"},
    {Failure::kLimiterWouldExceed,
     "client rate limiter Wait returned an error: rate: Wait(n=1) would exceed "
     "context deadline"},
    {Failure::kLimiterWouldExceed, "would exceed context deadline"},
    {Failure::kCancelled, "context canceled"},
    {Failure::kLimiterExpired,
     "client rate limiter Wait returned an error: context deadline exceeded"},
    {Failure::kBlankCache, "resource name may not be empty"},
    {Failure::kConnectionLost, "http2: client connection lost"},
    {Failure::kNoAnswer, "Client.Timeout exceeded"},
    {Failure::kNoAnswer, "context deadline exceeded"},
    {Failure::kNoAnswer, "timed out waiting for the condition"},
    {Failure::kNoAnswer, "TLS handshake timeout"},
    {Failure::kNoAnswer, "i/o timeout"},
    {Failure::kServerTimeout,
     "the server was unable to return a response in the time allotted"},
    {Failure::kServerTimeout, "etcdserver: request timed out"},
    {Failure::kServerTimeout, "Timeout: request did not complete"},
    {Failure::kRefused, "connection refused"},
    {Failure::kRefused, "no route to host"},
    {Failure::kRefused, "network is unreachable"},
    {Failure::kRefused, "no such host"},
    {Failure::kBroken, "connection reset by peer"},
    {Failure::kBroken, "stream error"},
    {Failure::kBroken, "server sent GOAWAY"},
    {Failure::kBroken, "EOF"},
    {Failure::kUnauthorized, "Unauthorized"},
    {Failure::kUnauthorized, "has asked for the client to provide credentials"},
    {Failure::kForbidden, "is forbidden"},
    {Failure::kTooManyRequests, "too many requests"},
    {Failure::kTooManyRequests, "Too many requests"},
    {Failure::kConflict, "the object has been modified"},
    {Failure::kNotFound, "Precondition failed: UID in precondition"},
    {Failure::kNotFound, "not found"},
    {Failure::kServerError, "is currently unable to handle the request"},
    {Failure::kServerError, "an error on the server"},
    {Failure::kServerError, "Internal error occurred"},
    {Failure::kServerError, "apiserver is shutting down"},
    {Failure::kServerError, "etcdserver: leader changed"},
    {Failure::kServerError, "etcdserver: no leader"},
    {Failure::kServerError, "has no leader"},
    {Failure::kServerError, "database space exceeded"},
    {Failure::kServerError, "rpc error"},
    // The words of Tenure's own server, which real programs log under it.
    {Failure::kConflict, "has been modified since it was read"},
    {Failure::kNotFound, "has been deleted"},
    {Failure::kServerError, "could not be served"},
};

RE2::Options Bytes() { return RE2::Options(RE2::Latin1); }

struct Patterns {
  Patterns() {
    for (const Known& known : kMessages) {
      const std::string pattern =
          known.pattern != nullptr ? known.pattern : RE2::QuoteMeta(known.text);
      TENURE_CHECK(each.emplace_back(pattern, Bytes()).ok());
      TENURE_CHECK(all.Add(pattern, nullptr) >= 0);
    }
    TENURE_CHECK(all.Compile());
  }

  std::deque<RE2> each;
  RE2::Set all{Bytes(), RE2::UNANCHORED};
};

// A line's own text may be anything, so these are looked for, not parsed.
void ReadFields(std::string_view line, Observation& seen) {
  static const re2::LazyRE2 kLockField = {
      R"(\block\\*"?(?:=|: ?)\\*"?)" TENURE_LOCK, RE2::Latin1};
  static const re2::LazyRE2 kHolderField = {
      R"(\bholder\\*"?(?:=|: ?)\\*"?)" TENURE_VALUE, RE2::Latin1};
  static const re2::LazyRE2 kFabric8Lock = {
      R"('\w+Lock: ([\w.-]{1,253}) - ([\w.-]{1,253}) \(([\w.:-]{1,253})\)')"};
  static const re2::LazyRE2 kCaller = {R"(leaderelection\.go:(\d{1,4})\b)"};
  if (seen.library == Library::kFabric8) {
    std::string space;
    std::string name;
    if (RE2::PartialMatch(line, *kFabric8Lock, &space, &name, &seen.process)) {
      seen.lock = absl::StrCat(space, "/", name);
    }
  }
  if (seen.library != Library::kClientGo) return;
  RE2::PartialMatch(line, *kCaller, &seen.caller_line);
  if (seen.lock.empty()) RE2::PartialMatch(line, *kLockField, &seen.lock);
  // What the message puts after the name.
  if (seen.lock.ends_with(":")) seen.lock.pop_back();
  if (seen.lock.ends_with("...")) seen.lock.resize(seen.lock.size() - 3);
  if (std::string holder; seen.kind == kHeldByOther && !seen.value &&
                          RE2::PartialMatch(line, *kHolderField, &holder)) {
    seen.value = holder;
  }
}

void ReadRequest(std::string_view line, Observation& seen) {
  // The URL must be seen to end, or a cut could hide its timeout.
  static const re2::LazyRE2 kUrl = {
      R"(/namespaces/([\w.-]{1,253})/(?:leases|configmaps|endpoints)/([\w.-]{1,253})(\?[^\s"\\]*?)?(?:\\*"|: ))"};
  std::string space;
  std::string name;
  std::string query;
  if (!RE2::PartialMatch(line, *kUrl, &space, &name, &query)) return;
  if (seen.lock.empty()) seen.lock = absl::StrCat(space, "/", name);
  seen.request_timeout = TimeoutInQuery(query);
}

void ReadError(std::string_view line, Observation& seen) {
  const auto* const known = std::ranges::find_if(
      kErrors,
      [&](const KnownError& error) { return Contains(line, error.text); });
  seen.failure = Failure::kUnknown;
  if (known == std::end(kErrors)) return;
  seen.failure = known->failure;
  seen.error = known->text;
}

// More of the wording changed than the messages themselves.
ReleaseSet WordingOf(const Observation& seen, std::string_view line) {
  if (seen.kind == kAttempting && Contains(line, "leader lease  ")) {
    return Releases(0, 19);
  }
  if (seen.kind == kGaveUp && seen.failure == Failure::kNoAnswer) {
    return seen.error == "context deadline exceeded"
               ? Releases(0, 17) | Releases(32)
               : Releases(0, 31);
  }
  return seen.failure == Failure::kBlankCache ? Releases(0, 25) : kAnyRelease;
}

}  // namespace

bool MayHaveMessage(std::string_view line) {
  static const re2::LazyRE2 kWords = {
      R"([Ll]eader|[Ll]ease|\Wlock\b|ost\W+master|topped\W+leading|--config=|)"
      R"(restart\W+job|the\W+manager|to\W+terminate|kubernetes-client-)",
      RE2::Latin1};
  return RE2::PartialMatch(line, *kWords);
}

std::optional<Duration> TimeoutInQuery(std::string_view query) {
  static const re2::LazyRE2 kTimeout = {R"([?&]timeout=([^&]*))"};
  std::string text;
  if (!RE2::PartialMatch(query, *kTimeout, &text)) return Duration(0);
  const absl::StatusOr<Duration> timeout = os::ParseDuration(text);
  return timeout.ok() ? std::optional(*timeout) : std::nullopt;
}

std::optional<Message> FindMessage(std::string_view line) {
  static const auto* const patterns = new Patterns;
  std::vector<int> matches;
  if (!patterns->all.Match(line, &matches)) return std::nullopt;
  // fabric8's line begins as client-go's does.
  const int index = std::ranges::min(matches, {}, [](int each) {
    const bool more_exact = kMessages[each].kind == kAttempting &&
                            kMessages[each].library == Library::kFabric8;
    return more_exact ? -1 : each;
  });
  const Known& known = kMessages[index];
  const RE2& pattern = patterns->each[index];
  re2::StringPiece groups[2];
  pattern.Match(line, 0, line.size(), RE2::UNANCHORED, groups, 2);

  Observation seen{.kind = known.kind,
                   .library = known.library,
                   .from_controller_runtime = known.from_controller_runtime,
                   .message = known.text};
  if (pattern.NamedCapturingGroups().contains("lock")) {
    seen.lock = std::string(groups[1]);
  } else if (pattern.NumberOfCapturingGroups() > 0) {
    seen.value = std::string(groups[1]);
  }
  ReadFields(line, seen);
  if (seen.is_failed_request() || seen.is_release() || seen.kind == kGaveUp) {
    ReadRequest(line, seen);
    ReadError(line, seen);
  }
  if (seen.library == Library::kClientGo) {
    seen.wording = Releases(known.first, known.last) & WordingOf(seen, line);
    // 0.34 words its two reads alike.
    if (seen.kind == kReadFailed && seen.caller_line != 0 &&
        (ReleasesByLine(kReleaseReadFailed, seen.caller_line) &
         Releases(34, 34)) != 0) {
      seen.kind = kReleaseReadFailed;
    }
  }
  if (seen.kind == kStopped) {
    static const re2::LazyRE2 kFatal = {R"(\bF\d{4} |(?i:exit|fatal))"};
    seen.loose =
        seen.library == kProgram && seen.message != "leader election lost";
    // By convention these words are a program's last.
    seen.exits = seen.message == "leader election lost" ||
                 seen.from_controller_runtime ||
                 RE2::PartialMatch(line, *kFatal);
  }
  return Message{seen, static_cast<size_t>(groups[0].data() - line.data())};
}

}  // namespace tenure::evidence
