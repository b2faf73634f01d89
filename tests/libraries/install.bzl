"""Builds a program whose library comes from Maven, PyPI or npm. See install.sh."""

load(":libraries.bzl", "REAL_ONLY")

def installed_program(name, script, srcs, args = []):
    """An executable called `name`, made by `script ENVIRONMENT OUTPUT ARG... SOURCE...`.

    Args:
      name: the target. Its file is bin/NAME.
      script: the language's build script.
      srcs: the files that it takes, in order.
      args: the words that it takes before them.
    """
    environment = "@build_environment//:variables.sh"
    native.genrule(
        name = name,
        srcs = [environment, "//tests/libraries:install.sh"] + srcs,
        outs = ["bin/" + name],
        cmd = " ".join(
            ["$(execpath {}) $(execpath {}) $@".format(script, environment)] + args +
            ["$(execpaths {})".format(file) for file in srcs],
        ),
        executable = True,
        local = True,
        message = "Installing the library of",
        # The output names a folder of this machine.
        tags = ["no-cache", "requires-network"],
        target_compatible_with = REAL_ONLY,
        tools = [script],
        visibility = ["//tests:__subpackages__"],
    )
