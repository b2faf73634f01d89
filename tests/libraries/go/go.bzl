"""Builds a Go program with Go's own tools and caches."""

load("//tests/libraries:libraries.bzl", "REAL_ONLY")

def go_program(name, srcs, go_mod, go_sum):
    """One `package main`, as an executable called `name`. Building NAME_lint runs go vet and gofmt.

    Args:
      name: the target. Its file is bin/NAME.
      srcs: the Go files, from any folder.
      go_mod: the go.mod, under any name.
      go_sum: the go.sum, likewise.
    """
    environment = "@build_environment//:variables.sh"
    script = "//tests/libraries/go:build.sh"
    for target, output in [(name, "bin/" + name), (name + "_lint", name + ".lint")]:
        native.genrule(
            name = target,
            srcs = [environment, go_mod, go_sum] + srcs,
            outs = [output],
            cmd = "$(execpath {}) $(execpath {}) $@ ".format(script, environment) +
                  " ".join(["$(execpaths {})".format(file) for file in [go_mod, go_sum] + srcs]),
            executable = target == name,
            local = True,
            message = "Running Go for",
            tags = ["requires-network"],
            target_compatible_with = REAL_ONLY,
            tools = [script],
            visibility = ["//tests:__subpackages__"],
        )
