"""Builds a Go program with Go's own tools and caches."""

load("//tests/libraries:libraries.bzl", "REAL_ONLY")

def go_program(name, srcs, go_mod, go_sum):
    """One `package main`, as an executable called `name`.

    Args:
      name: the target. Its file is bin/NAME.
      srcs: the Go files, from any folder.
      go_mod: the go.mod, under any name.
      go_sum: the go.sum, likewise.
    """
    environment = "@build_environment//:variables.sh"
    script = "//tests/libraries/go:build.sh"
    native.genrule(
        name = name,
        srcs = [environment, go_mod, go_sum] + srcs,
        outs = ["bin/" + name],
        cmd = "$(execpath {}) $(execpath {}) $@ ".format(script, environment) +
              " ".join(["$(execpaths {})".format(file) for file in [go_mod, go_sum] + srcs]),
        executable = True,
        local = True,
        message = "Building the Go program",
        tags = ["requires-network"],
        target_compatible_with = REAL_ONLY,
        tools = [script],
        visibility = ["//tests:__subpackages__"],
    )
