#include "model/evidence/client_go_lines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

#include "lib/os/check.h"

namespace tenure::evidence {
namespace {

constexpr std::array kColumns = {
    Kind::kAttempting,      Kind::kAcquired,         Kind::kGaveUp,
    Kind::kReleaseFailed,   Kind::kReadFailed,       Kind::kWriteFailed,
    Kind::kFastWriteFailed, Kind::kReleaseReadFailed};

// A span of releases that log alike. It is also cut where the wording changes.
struct Span {
  int minor;
  const char* first;
  const char* last;
  std::array<int, kColumns.size()> lines;
};

// From tools/leaderelection/leaderelection.go at each release.
constexpr Span kSpans[] = {
    {15, "0.15", "0.15", {235, 245, 281, 300, 324, 359}},
    {16, "0.16", "0.16", {241, 251, 287, 306, 330, 365}},
    {17, "0.17", "0.17.13", {242, 252, 288, 307, 331, 367}},
    {17, "0.17.14", "0.17", {242, 252, 288, 311, 335, 371}},
    {18, "0.18", "0.18.10", {242, 252, 277, 296, 320, 356}},
    {18, "0.18.12", "0.18", {242, 252, 277, 300, 324, 360}},
    {19, "0.19", "0.19.3", {243, 253, 278, 297, 321, 357}},
    {19, "0.19.4", "0.19", {243, 253, 278, 301, 325, 361}},
    {20, "0.20", "0.21", {243, 253, 278, 301, 325, 361}},
    {22, "0.22", "0.25", {248, 258, 283, 306, 330, 367}},
    {26, "0.26", "0.26", {248, 258, 283, 306, 330, 367}},
    {27, "0.27", "0.27", {245, 255, 280, 303, 327, 364}},
    {28, "0.28", "0.29", {250, 260, 285, 308, 332, 369}},
    {30, "0.30", "0.30", {250, 260, 285, 308, 347, 383, 340}},
    {31, "0.31", "0.31", {254, 268, 297, 322, 436, 472, 429}},
    {32, "0.32", "0.33", {257, 271, 297, 322, 436, 472, 429}},
    {34, "0.34", "0.34", {257, 271, 297, 334, 448, 484, 441, 316}},
    {35, "0.35", "0.35", {258, 272, 299, 336, 452, 488, 445, 318}},
    {36, "0.36", "0.36", {258, 272, 304, 341, 461, 497, 454, 323}},
    {37, "0.37", "0.37", {258, 272, 304, 353, 473, 509, 466, 331}},
    {38, "0.38", "0.38", {360, 375, 407, 658, 779, 815, 772, 633}},
    // Its recovery mode renews in other functions.
    {38, "0.38", "0.38", {360, 375, 449, 658, 577, 608, 569, 633}},
};

template <typename Test>
ReleaseSet SpansThat(const Test& test) {
  ReleaseSet releases = 0;
  for (size_t i = 0; i < std::size(kSpans); ++i) {
    if (test(kSpans[i])) releases |= ReleaseSet{1} << i;
  }
  return releases;
}

ReleaseSet Known(ReleaseSet releases) {
  releases &= Releases(0);
  TENURE_CHECK(releases != 0);
  return releases;
}

}  // namespace

ReleaseSet Releases(int first, int last) {
  return SpansThat([&](const Span& span) {
    return first <= span.minor && span.minor <= last;
  });
}

ReleaseSet SpanOf(int minor) {
  if (Releases(minor) == 0) return 0;
  while (minor > 0 && Releases(minor, minor) == 0) --minor;
  return Releases(minor, minor);
}

ReleaseSet ReleasesByLine(Kind kind, int line) {
  const size_t column = std::ranges::find(kColumns, kind) - kColumns.begin();
  if (column == kColumns.size() || line == 0) return kAnyRelease;
  return SpansThat(
      [&](const Span& span) { return span.lines[column] == line; });
}

std::string LowestRelease(ReleaseSet releases) {
  return kSpans[std::countr_zero(Known(releases))].first;
}

std::string HighestRelease(ReleaseSet releases) {
  return kSpans[std::bit_width(Known(releases)) - 1].last;
}

}  // namespace tenure::evidence
