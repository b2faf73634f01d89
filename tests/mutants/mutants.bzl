"""Copies of the real core's source, each with one plausible mistake put in."""

# The name starts with the promise that the mistake breaks: after a "p", or
# after a "v" if only other timings than the fleet's show it.
MUTANTS = {
    "p01_deadline_from_reply": {
        "FirstSentThisSecond(start) +": "now +",
        "std::min(start + timings_.term,": "std::min(now + timings_.term,",
    },
    "p01_expiry_by_wall_clock": {
        "std::max(FreeAt(), compete_at_)": """std::max(holder().empty() || NamesMe() ? FreeAt() :
            now.mono + (lease_.spec.renew_time - now.wall) + std::chrono::seconds(lease_.spec.duration_seconds), compete_at_)""",
    },
    "p02_notice_twice": {"if (!work_knows) sink_": "sink_"},
    "p02_notice_waits_for_network": {"{Lead(now), valid_until_, progress_due_}": "{Lead(now), progress_due_}"},
    "p03_release_before_work_stops": {"must_finish_ && role_ == Role::kFollower": "must_finish_", "StepDown(StopReason::kShutdown);": "if (in_term()) EndTerm(StopReason::kShutdown);"},
    "p03_release_without_checking_holder": {
        "!(IsMyTermRecord() || acquiring)": "!(!holder().empty() || acquiring)",
        "if (IsMyTermRecord() && CanWrite()) Release(now);": "if (!holder().empty() && CanWrite()) Release(now);",
    },
    "p04_idle_after_loss": {"if (IsLoss(reason) && !policy_.rejoin) must_finish_ = true;": "if (IsLoss(reason)) compete_at_ = kNever;"},
    "p05_no_write_after_conflict": {"!(must_read_ || outdated_)": "!must_read_", "retry_at_;\n  outdated_ = false;": "retry_at_;"},
    "p05_own_name_taken_for_own_write": {"writes_.SentAt(lease_.spec.renew_time)": "now"},
    "p06_claim_shorter_than_its_wait": {"WholeSeconds(std::max(timings.lease_duration, wait))": "WholeSeconds(timings.lease_duration)"},
    "p06_deleted_lease_taken_at_once": {"IsMyClaim() ? timings_.missing_lease_wait :": "IsMyClaim() ? Duration(0) :"},
    "p06_twin_taken_for_self": {"me_{context.identity, context.incarnation}": "me_{context.identity}"},
    "p07_connection_kept_after_timeout": {"Successor(last_connection_)": "ConnectionId{1}"},
    "p07_token_never_read_again": {"reload_credentials_ = true;": "reload_credentials_ = false;"},
    "p08_silent_watch_trusted": {"kSilentWatchPeriods = 2;": "kSilentWatchPeriods = 100000;"},
    "p09_token_from_transitions": {"StartWork(lease_.version,": "StartWork(static_cast<Version>(lease_.spec.transitions),"},
    "p10_dead_work_keeps_lease": {"if (in_term()) EndTerm(StopReason::kWorkEnded);": ""},
    "p11_foreign_fields_dropped": {"Lease renewed = lease_;": "Lease renewed = lease_; renewed.foreign = {};"},
    "p11_label_taken_for_renewal": {"same_object && lease.spec == lease_.spec": "false"},
    "p11_own_duration_for_anothers_record": {"std::chrono::seconds(lease_.spec.duration_seconds);": "timings_.lease_duration;"},
    "p12_gate_opens_before_the_renewal": {"  pause_.may_renew = true;": "  Resume(now, {valid_until_ = now + timings_.term, now + timings_.stop_limit});"},
    "p12_resume_after_a_rivals_term": {
        "Lease renewed = lease_;": "Lease renewed = lease_; renewed.spec.holder = me_;",
        "same_object && same_term &&": "same_object && (same_term || lease.spec.holder.empty()) &&",
    },
    "p12_resume_on_a_recreated_lease": {
        "if (newer_news_at > sent.at) return;": """if (newer_news_at > sent.at) return;
            if (paused()) { lease_.version = {}; lease_.uid = {}; outdated_ = false; return ConfirmRecord(now); }""",
        "lease.uid == term_uid_": "true",
        "Verb::kUpdate, renewed);": "renewed.uid == Uid::kNone ? Verb::kCreate : Verb::kUpdate, renewed);",
    },
    "unchanged": {},
    "v01_clock_drift_ignored": {"kMillion + std::llround(timings.max_clock_drift * kMillion)": "kMillion"},
    "v01_stop_time_ignored": {".stop_time = timings.stop_time,": ".stop_time = {},", "stop_limit - timings.stop_time);": "stop_limit);"},
    "v01_written_duration_rounded_down": {"std::chrono::ceil<std::chrono::seconds>(duration).count()": "std::max<int64_t>(1, duration / std::chrono::seconds(1))"},
    "v05_log_keeps_eight_writes": {"entries_.push_back({stamp, now.mono});": "if (entries_.size() == 8) { entries_.erase(entries_.begin()); } entries_.push_back({stamp, now.mono});"},
    "v05_newest_write_credited": {"kNever : found->sent;": "kNever : entries_.back().sent;"},
    "v06_replaced_lease_taken_at_once": {"replaced_ = true;": ""},
    "v07_late_answer_dropped": {"sent.at + request_timeout_;": "sent.at + patience_;"},
    "v07_renewal_ignores_round_trip": {"kRoundTripHeadroom = 2;": "kRoundTripHeadroom = 0;"},
    "v07_only_first_repeat_kept": {"set_aside_.push_back(std::exchange(current_, {}));": "if (set_aside_.empty()) set_aside_.push_back(std::exchange(current_, {})); else Close(current_);"},
}

def _mutants_impl(ctx):
    parts = []
    for name, changes in MUTANTS.items():
        part = ctx.actions.declare_file(name + ".inc")
        substitutions = dict(changes)
        substitutions["tenure::core"] = "tenure::" + name

        # It is the search that must catch a mutant, not the core's own assertions.
        substitutions["TENURE_CHECK("] = "(void)("
        ctx.actions.expand_template(template = ctx.file.core, output = part, substitutions = substitutions)
        parts.append(part)
    ctx.actions.write(ctx.outputs.out, "\n".join(
        ['#include "tests/mutants/registration.h"'] +
        ['#include "{}"'.format(part.short_path) for part in parts] +
        ['const bool k_{0} = tenure::RegisterMutant<tenure::{0}::ElectorCore, tenure::{0}::Policy>("{0}", tenure::{0}::CheckTimings);'.format(name) for name in MUTANTS] + [""],
    ))
    return [DefaultInfo(files = depset(parts))]

# A change whose text is no longer in the core leaves a mutant that nothing
# catches, and so fails the test.
mutants = rule(
    implementation = _mutants_impl,
    attrs = {
        "core": attr.label(allow_single_file = True, doc = "The core as one file."),
        "out": attr.output(doc = "A source file that includes and registers every mutant."),
    },
)
