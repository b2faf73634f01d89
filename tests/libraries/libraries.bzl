"""Runs Tenure on the stock program of a real library. See docs/testing.md."""

load("//tools:defs.bzl", "tenure_scenario_test")

# For `target_compatible_with`. Without --config=real, wildcards skip such a
# target and all that depends on it.
REAL_ONLY = select({
    Label(":real"): [],
    "//conditions:default": [Label(":nowhere")],
})

def _with_programs_impl(ctx):
    folders = depset([file.short_path.rpartition("/")[0] for file in ctx.files.programs])
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.expand_template(
        template = ctx.file._template,
        output = script,
        substitutions = {
            "%COMMAND%": ctx.executable.command.short_path,
            "%FOLDERS%": ":".join(["$TEST_SRCDIR/tenure/" + folder for folder in folders.to_list()]),
        },
        is_executable = True,
    )
    runfiles = ctx.runfiles([ctx.executable.command] + ctx.files.programs).merge_all(
        [target[DefaultInfo].default_runfiles for target in [ctx.attr.command] + ctx.attr.programs],
    )
    return [DefaultInfo(executable = script, runfiles = runfiles)]

# The command, with the programs on its PATH.
with_programs = rule(
    implementation = _with_programs_impl,
    executable = True,
    attrs = {
        "command": attr.label(executable = True, cfg = "target", mandatory = True),
        "programs": attr.label_list(allow_empty = False, mandatory = True),
        "_template": attr.label(allow_single_file = True, default = Label(":with_program.sh")),
    },
)

def library(name, program):
    """`tenure` as NAME, and `compare` as compare-NAME, with a stock program on PATH.

    Args:
      name: ELECTOR-VERSION.
      program: an executable target whose file is called `name`.
    """
    for target, command in [(name, "//tools:tenure"), ("compare-" + name, "//tests/libraries:compare")]:
        with_programs(
            name = target,
            command = command,
            programs = [program],
            target_compatible_with = REAL_ONLY,
            visibility = ["//tests:__subpackages__"],
        )

def replay_test(name, library, srcs, tags = [], **kwargs):
    """Tests that scenarios do on a real library what they expect of its model.

    Args:
      name: the test.
      library: the name of a `library`.
      srcs: the scenario files.
      tags: "manual" keeps it out of CI.
      **kwargs: as for `tenure_scenario_test`; `elector` picks the expectations.
    """
    tenure_scenario_test(
        name = name,
        size = "medium",
        srcs = srcs,
        programs = True,
        tags = ["real"] + tags,
        tenure = "//tests/libraries:" + library,
        **kwargs
    )

def comparison_test(name, library, args, tags = []):
    """Tests that a real library does what its model does.

    Args:
      name: the test.
      library: the name of a `library`.
      args: the flags of `compare`.
      tags: "manual" keeps it out of CI.
    """
    native.sh_test(
        name = name,
        size = "medium",
        srcs = ["//tests/libraries:compare-" + library],
        args = args,
        tags = ["real"] + tags,
    )
