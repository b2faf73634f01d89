#include "model/checks/check.h"

namespace tenure::model {
namespace {

using enum EventKind;

// A resume is judged by the renewal that it rests on. What happens to the Lease
// while the reply is on its way is no more knowable than for any leader.
class UnsafeResume final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    if (event.kind == kTermGranted) {
      terms_[event.candidate].record_left = false;
      terms_[event.candidate].renewed_since = false;
    } else if (event.kind == kResumeNotice) {
      const Term& term = terms_[event.candidate];
      if (term.renewed_since ||
          (term.record_left && event.at > term.record_ends)) {
        Report(event.candidate, event.at);
      }
    } else {
      OnLeaseWrite(event);
    }
  }

 private:
  // A candidate's latest.
  struct Term {
    int lease = 0;
    Holder holder;
    sim::Time record_ends;
    // The Lease has been deleted, or has named someone else or nobody.
    bool record_left = false;
    bool renewed_since = false;
  };

  void OnLeaseWrite(const Event& event) {
    if (event.new_holder() != event.old_holder()) {
      for (Term& term : terms_) {
        term.record_left |=
            term.lease == event.value && term.holder != event.new_holder();
      }
    }
    if (!event.IsOwnRecord() || event.write().author_gone) return;
    // A claim that was long on its way renews nothing.
    if (event.write().created && IsClaim(event.lease.spec)) return;
    Term& term = terms_[event.candidate];
    term.renewed_since = term.record_left;
    term.lease = event.value;
    term.holder = event.new_holder();
    term.record_ends =
        event.at + std::chrono::seconds(event.lease.spec.duration_seconds);
  }

  std::vector<Term> terms_ = std::vector<Term>(scenario.candidates.size());
};

std::string Sentence(const Wording& words) {
  return words.candidate +
         " resumes its work, although the Lease has not been its own "
         "throughout";
}

}  // namespace

CheckKind UnsafeResumeCheck() {
  return {.name = "UNSAFE_RESUME",
          .when = CheckKind::When::kPromised,
          .events = {kTermGranted, kResumeNotice, kLeaseChanged, kLeaseDeleted},
          .create = Create<UnsafeResume>,
          .describe = Sentence,
          .needs_model = true};
}

}  // namespace tenure::model
