#include <array>

#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct Reject {
  int status = http::kUnavailable;
  Duration retry_after{0};
  bool after_commit = false;
};

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  const auto reject = TENURE_FIELD(message, reject);
  auto& [status, retry_after, after_commit] = fault.Get<Reject>();
  Read(TENURE_FIELD(reject, status), status, 400, 599);
  Read(TENURE_FIELD(reject, retry_after), retry_after);
  Read(TENURE_FIELD(reject, after_commit), after_commit);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  const auto& [status, retry_after, after_commit] = fault.Get<Reject>();
  schema::Reject& reject = *message.mutable_reject();
  reject.set_status(status);
  if (retry_after > Duration(0)) {
    reject.set_retry_after(sim::FormatDuration(retry_after));
  }
  if (after_commit) reject.set_after_commit(true);
}

const char* WhyIgnored(const Fault& fault, const Scenario& /*scenario*/) {
  return fault.Get<Reject>().after_commit && fault.only == Only::kRead
             ? "after_commit has no effect on a fault that hits only reads"
             : nullptr;
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  FailsRequests(active, conditions);
  conditions.link.retry_after = std::max(
      conditions.link.retry_after, active.fault->Get<Reject>().retry_after);
}

Effect Intercept(const Interception& request) {
  const auto& reject = request.active.fault->Get<Reject>();
  request.treatment.rejection = reject.status;
  request.treatment.retry_after = reject.retry_after;
  request.treatment.commits_anyway = reject.after_commit;
  return Effect::kDecided;
}

void Draw(const Drawing& drawing, Fault& fault) {
  constexpr std::array kStatuses = {401, 403, 404, 409, 410,
                                    429, 429, 500, 503, 504};
  // Nearly the whole of the usual renew deadline.
  constexpr int kMaxRetryAfterSeconds = 8;
  auto& [status, retry_after, after_commit] = fault.Get<Reject>();
  sim::Stream& draws = drawing.draws;
  status = draws.Among(kStatuses);
  if (status >= http::kTooManyRequests && draws.OneIn(2)) {
    retry_after = std::chrono::seconds(1 + draws.Below(kMaxRetryAfterSeconds));
  }
  after_commit = status >= http::kInternalError && draws.OneIn(2);
}

std::vector<Fault> MenuOf(const Menu& /*menu*/) {
  return {{.parameters = Reject{.retry_after = std::chrono::seconds(1)},
           .count = 1}};
}

std::vector<Fault> Simpler(const Fault& fault) {
  std::vector<Fault> simpler;
  const auto& reject = fault.Get<Reject>();
  if (reject.retry_after > Duration(0)) {
    simpler.emplace_back(fault).Get<Reject>().retry_after = {};
  }
  if (reject.after_commit) {
    simpler.emplace_back(fault).Get<Reject>().after_commit = false;
  }
  return simpler;
}

}  // namespace

FaultKind RejectFault() {
  return {.name = "reject",
          .summary = "answers with an HTTP error",
          .extent = Extent::kRequests,
          .defaults = Reject{},
          .read = ReadFields,
          .write = WriteFields,
          .why_ignored = WhyIgnored,
          .impose = Impose,
          .intercept = Intercept,
          .searched = Always,
          .group = "server",
          .draw = Draw,
          .menu = MenuOf,
          .simpler = Simpler};
}

}  // namespace tenure::model
