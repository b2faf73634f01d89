"""Runs Tenure on the stock program of a real library. See docs/fidelity.md."""

load("//tools:defs.bzl", "tenure_scenario_test")

# For `target_compatible_with`. Without --config=real, wildcards skip such a
# target and all that depends on it.
REAL_ONLY = select({
    Label(":real"): [],
    "//conditions:default": [Label(":nowhere")],
})

def _with_program_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.expand_template(
        template = ctx.file._template,
        output = script,
        substitutions = {
            "%COMMAND%": ctx.executable.command.short_path,
            "%FOLDER%": ctx.executable.program.short_path.rpartition("/")[0],
        },
        is_executable = True,
    )
    runfiles = ctx.runfiles([ctx.executable.command, ctx.executable.program] + ctx.files.program).merge_all(
        [target[DefaultInfo].default_runfiles for target in (ctx.attr.command, ctx.attr.program)],
    )
    return [DefaultInfo(executable = script, runfiles = runfiles)]

_with_program = rule(
    implementation = _with_program_impl,
    executable = True,
    attrs = {
        "command": attr.label(executable = True, cfg = "target", mandatory = True),
        "program": attr.label(executable = True, cfg = "target", mandatory = True),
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
        _with_program(
            name = target,
            command = command,
            program = program,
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
