workspace(name = "tenure")

# Bazel would download rules_cc only to re-export its native rules.
local_repository(
    name = "rules_cc",
    path = "tools/build/stubs/rules_cc",
)

load("//tools/build:dependencies.bzl", "tenure_dependencies")

tenure_dependencies()

load("//tests/libraries:environment.bzl", "build_environment")

build_environment(name = "build_environment")
