#include "model/kubernetes/body.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "lib/kube/json.h"
#include "model/kubernetes/kubernetes.pb.h"

namespace tenure::model {
namespace {

namespace pb = google::protobuf;
using kube::Json;

Json FromMessage(const pb::Message& message);

// `index` is -1 for a field that is not repeated.
Json FromField(const pb::Message& message, const pb::FieldDescriptor* field,
               int index) {
  const pb::Reflection& fields = *message.GetReflection();
  const pb::FieldDescriptor::Type type = field->type();
  if (type == pb::FieldDescriptor::TYPE_MESSAGE) {
    return FromMessage(index < 0
                           ? fields.GetMessage(message, field)
                           : fields.GetRepeatedMessage(message, field, index));
  }
  if (type == pb::FieldDescriptor::TYPE_BOOL) {
    return fields.GetBool(message, field);
  }
  if (type == pb::FieldDescriptor::TYPE_INT32) {
    return fields.GetInt32(message, field);
  }
  if (type == pb::FieldDescriptor::TYPE_INT64) {
    return fields.GetInt64(message, field);
  }
  const std::string text =
      index < 0 ? fields.GetString(message, field)
                : fields.GetRepeatedString(message, field, index);
  return type == pb::FieldDescriptor::TYPE_BYTES ? absl::Base64Escape(text)
                                                 : text;
}

Json FromRepeated(const pb::Message& message,
                  const pb::FieldDescriptor* field) {
  Json all;
  for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
    const Json one = FromField(message, field, i);
    if (field->is_map()) {
      all[kube::TextMember(one, "key")] = kube::TextMember(one, "value");
    } else {
      all.push_back(one);
    }
  }
  return all;
}

Json FromMessage(const pb::Message& message) {
  if (const auto* time = dynamic_cast<const kubernetes::Time*>(&message)) {
    if (!time->has_seconds()) return nullptr;
    return TimeText(absl::FromUnixSeconds(time->seconds()));
  }
  if (const auto* time = dynamic_cast<const kubernetes::MicroTime*>(&message)) {
    if (!time->has_seconds()) return nullptr;
    return MicroTimeText(absl::FromUnixSeconds(time->seconds()) +
                         absl::Nanoseconds(time->nanos()));
  }
  // Go sends every field that is not a pointer, even one that JSON leaves out.
  const bool has_pointers =
      message.GetDescriptor() == kubernetes::LeaseSpec::descriptor();
  std::vector<const pb::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  Json object = Json::object();
  for (const pb::FieldDescriptor* field : fields) {
    const Json value = field->is_repeated() ? FromRepeated(message, field)
                                            : FromField(message, field, -1);
    const bool is_zero = value == 0 || value == Json(std::string());
    if (!value.is_null() && (has_pointers || !is_zero)) {
      object[field->json_name()] = value;
    }
  }
  return object;
}

const pb::Message& Prototype(const kubernetes::TypeMeta& type) {
  const std::string& kind = type.kind();
  if (kind == "Lease") return kubernetes::Lease::default_instance();
  if (kind == "ConfigMap") return kubernetes::ConfigMap::default_instance();
  if (kind == "Secret") return kubernetes::Secret::default_instance();
  if (kind == "DeleteOptions") {
    return kubernetes::DeleteOptions::default_instance();
  }
  if (kind != "Event") return kubernetes::Object::default_instance();
  if (type.api_version() == "v1") return kubernetes::Event::default_instance();
  return kubernetes::EventsEvent::default_instance();
}

// Whether a field that the schema lacks has more than empty parts.
bool HasContent(const pb::UnknownFieldSet& fields, int depth) {
  constexpr int kMaxDepth = 4;
  for (int i = 0; i < fields.field_count(); ++i) {
    const pb::UnknownField& field = fields.field(i);
    pb::UnknownFieldSet parts;
    if (field.type() != pb::UnknownField::TYPE_LENGTH_DELIMITED ||
        depth == kMaxDepth ||
        !parts.ParseFromString(field.length_delimited()) ||
        HasContent(parts, depth + 1)) {
      return true;
    }
  }
  return false;
}

Refusal ReadProtobuf(const std::string& body, Json& object, bool* lost_fields) {
  const std::string magic("k8s\0", 4);
  kubernetes::Unknown envelope;
  const bool wrapped = body.starts_with(magic) &&
                       envelope.ParseFromString(body.substr(magic.size()));
  const std::unique_ptr<pb::Message> message(
      Prototype(envelope.type_meta()).New());
  if (!wrapped || !message->ParseFromString(envelope.raw())) {
    return Failure(http::kBadRequest,
                   "cannot read the body as a Kubernetes protobuf object");
  }
  object = FromMessage(*message);
  object.update(FromMessage(envelope.type_meta()));
  if (lost_fields != nullptr) {
    *lost_fields =
        HasContent(message->GetReflection()->GetUnknownFields(*message), 0);
  }
  return std::nullopt;
}

bool IsDnsSubdomain(const std::string& name) {
  const auto edge = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c);
  };
  for (const absl::string_view label : absl::StrSplit(name, '.')) {
    if (label.empty() || !edge(label.front()) || !edge(label.back()) ||
        !std::all_of(label.begin(), label.end(),
                     [&](char c) { return edge(c) || c == '-'; })) {
      return false;
    }
  }
  return name.size() <= 253;
}

}  // namespace

Json ParseJson(const std::string& text) {
  constexpr int kMaxDepth = 100;
  bool too_deep = false;
  const Json parsed = Json::parse(
      text,
      [&](int depth, Json::parse_event_t, Json&) {
        return !(too_deep |= depth > kMaxDepth);
      },
      false);
  return too_deep ? Json(Json::value_t::discarded) : parsed;
}

Refusal ReadObject(const HttpRequest& request, Json& object,
                   bool* lost_fields) {
  const std::string type = request.media_type();
  if (type == "application/vnd.kubernetes.protobuf") {
    return ReadProtobuf(request.body, object, lost_fields);
  }
  if (!type.empty() && type != "application/json") {
    return NotServed(kUnsupportedMediaType,
                     "it reads only JSON and Kubernetes' protobuf");
  }
  object = ParseJson(request.body);
  if (object.is_object()) return std::nullopt;
  return Failure(http::kBadRequest, "cannot read the body as a JSON object");
}

std::string MetadataText(const Json& object, const char* key) {
  return kube::TextMember(kube::Member(object, "metadata"), key);
}

Refusal CheckAddress(const Json& object, const std::string& space,
                     const std::string& name) {
  const std::string own_space = MetadataText(object, "namespace");
  if ((own_space.empty() || space.empty() || own_space == space) &&
      MetadataText(object, "name") == name) {
    return std::nullopt;
  }
  return Failure(
      http::kBadRequest,
      "the object's name or namespace differs from the one in the URL");
}

Refusal CheckDnsName(const std::string& name) {
  if (IsDnsSubdomain(name)) return std::nullopt;
  return Failure(http::kInvalid,
                 "metadata.name must be a lowercase RFC 1123 subdomain");
}

std::string TimeText(absl::Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

std::string MicroTimeText(absl::Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
}

}  // namespace tenure::model
