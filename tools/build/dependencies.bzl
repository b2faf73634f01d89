"""The repositories Tenure needs. One that the workspace already has is kept."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":system_library.bzl", "system_library")

_REPOSITORIES = {
    "com_github_gflags_gflags": ("libgflags-dev", {":gflags": "gflags"}),
    "com_github_google_benchmark": ("libbenchmark-dev", {":benchmark": "benchmark"}),
    "com_google_absl": ("libabsl-dev", {
        "absl/status:status": "absl_status",
        "absl/status:statusor": "absl_statusor",
        "absl/strings:str_format": "absl_str_format",
        "absl/strings:strings": "absl_strings",
        "absl/time:time": "absl_time",
    }),
    "com_google_googletest": ("libgmock-dev", {
        ":gtest": "gmock",
        ":gtest_main": "gmock_main",
    }),
    "com_googlesource_code_re2": ("libre2-dev", {":re2": "re2"}),
    "curl": ("libcurl4-openssl-dev", {":curl": "libcurl"}),
    "libseccomp": ("libseccomp-dev", {":libseccomp": "libseccomp"}),
    "nghttp2": ("libnghttp2-dev", {":nghttp2": "libnghttp2"}),
    "nlohmann_json": ("nlohmann-json3-dev", {":json": "nlohmann_json"}),
    "openssl": ("libssl-dev", {":ssl": "openssl"}),
    "pugixml": ("libpugixml-dev", {":pugixml": "pugixml"}),
    "yaml-cpp": ("libyaml-cpp-dev", {":yaml-cpp": "yaml-cpp"}),
}

# buildifier: disable=unnamed-macro
def tenure_dependencies():
    """Declares each missing repository, backed by the system's packages."""
    for name, (debian_package, libraries) in _REPOSITORIES.items():
        maybe(system_library, name = name, debian_package = debian_package, libraries = libraries)
    maybe(
        system_library,
        name = "com_google_protobuf",
        debian_package = "libprotobuf-dev and protobuf-compiler",
        libraries = {":protobuf": "protobuf"},
        programs = ["protoc"],
    )
