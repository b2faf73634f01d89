#include "model/format/settings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/os/spelling.h"
#include "lib/os/status_macros.h"
#include "model/format/program_rules.h"
#include "model/format/readers.h"
#include "model/format/text_parser.h"

namespace tenure::model {
namespace {

namespace pb = google::protobuf;

absl::Status Mistake(const Setting& setting, absl::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat("--set=", setting.field, "=", setting.value, ": ", cause));
}

// Every field that takes one value, and `args` as one word, with dots between
// the names on its path.
void ListFields(const pb::Descriptor& type, const std::string& prefix,
                std::vector<std::string>& paths) {
  for (int i = 0; i < type.field_count(); ++i) {
    const pb::FieldDescriptor& field = *type.field(i);
    const std::string path = absl::StrCat(prefix, field.name());
    if (field.message_type() != nullptr) {
      ListFields(*field.message_type(), path + ".", paths);
    } else if (!field.is_repeated() || path == "program.args") {
      paths.push_back(path);
    }
  }
}

absl::Status Parse(const Setting& setting, schema::Candidate& candidate) {
  std::vector<std::string> paths;
  ListFields(*schema::Candidate::descriptor(), "", paths);
  if (std::ranges::count(paths, setting.field) == 0) {
    return Mistake(
        setting,
        absl::StrCat("a candidate has no such field",
                     os::DidYouMean(setting.field, paths),
                     " (some fields are lease_duration, renew_deadline, "
                     "retry_period, release and work.stop_time)"));
  }
  if (setting.field == "elector") return Mistake(setting, "use --elector");
  if (setting.field == "name") return Mistake(setting, "it cannot be set");
  pb::Message* message = &candidate;
  const pb::FieldDescriptor* field = nullptr;
  for (const std::string& name :
       std::vector<std::string>(absl::StrSplit(setting.field, '.'))) {
    if (field != nullptr) {
      message = message->GetReflection()->MutableMessage(message, field);
    }
    field = message->GetDescriptor()->FindFieldByName(name);
  }
  if (field->is_repeated()) {
    message->GetReflection()->AddString(message, field, setting.value);
    return absl::OkStatus();
  }
  if (field->type() == pb::FieldDescriptor::TYPE_STRING) {
    message->GetReflection()->SetString(message, field, setting.value);
    return absl::OkStatus();
  }
  if (ParseValue(setting.value, *field, *message)) return absl::OkStatus();
  std::vector<std::string> choices = {"a number"};
  if (field->type() == pb::FieldDescriptor::TYPE_BOOL) {
    choices = {"true", "false"};
  }
  if (const pb::EnumDescriptor* values = field->enum_type()) {
    choices.clear();
    for (int i = 0; i < values->value_count(); ++i) {
      choices.emplace_back(values->value(i)->name());
    }
  }
  return Mistake(setting, "it takes " + absl::StrJoin(choices, " or "));
}

absl::Status Apply(const Setting& setting, TestCase& test_case) {
  schema::Candidate message;
  TENURE_RETURN_IF_ERROR(Parse(setting, message));
  Document document;
  const Field<schema::Candidate> fields(Location(document), message);
  Scenario& scenario = test_case.scenario;
  if (FindFixedField(fields, scenario)) {
    return Mistake(
        setting,
        "that would change which candidates there are; change the file");
  }
  bool is_used = false;
  for (Candidate& candidate : scenario.candidates) {
    if (candidate.is_service) continue;
    ReadCandidateFields(fields, scenario, candidate);
    is_used |=
        std::ranges::count((*FindElector(candidate.elector))->ignored_fields,
                           setting.field) == 0;
  }
  if (!document.status.ok()) {
    // The document has no path and no lines.
    return Mistake(setting, document.status.message().substr(
                                ErrorAt("", 1, "").message().size()));
  }
  if (!is_used) {
    test_case.warnings.push_back(absl::StrCat(
        "warning: --set=", setting.field, ": ", FleetName(scenario),
        " has no such setting, and ignores it"));
  }
  std::erase_if(test_case.changed, [&](const std::string& change) {
    return change.starts_with(setting.field + ":");
  });
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplySettings(const std::vector<Setting>& settings,
                           TestCase& test_case) {
  for (const Setting& setting : settings) {
    TENURE_RETURN_IF_ERROR(Apply(setting, test_case));
  }
  test_case.set = settings;
  if (const std::optional<ProgramError> error =
          FindProgramError(test_case.scenario)) {
    return absl::InvalidArgumentError(
        absl::StrCat("with ", SettingsText(settings), ": ", error->cause));
  }
  for (Candidate& candidate : test_case.scenario.candidates) {
    if (!HasElector(test_case.scenario, candidate)) continue;
    if (const absl::Status status = PrepareCandidate(candidate); !status.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "with ", SettingsText(settings), ": ", status.message()));
    }
  }
  return absl::OkStatus();
}

std::string SettingsText(const std::vector<Setting>& settings) {
  return absl::StrJoin(
      settings, ", ", [](std::string* text, const Setting& setting) {
        absl::StrAppend(text, setting.field, "=", setting.value);
      });
}

}  // namespace tenure::model
