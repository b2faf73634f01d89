"""Tenure's public Bazel macros. docs/ci.md and docs/your-elector.md show their use."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _scenario_test_impl(ctx):
    program = ctx.executable.tenure
    words = ["./" + program.short_path, "test"] + ctx.attr.flags + ["--"] + [file.short_path for file in ctx.files.srcs]
    script = ctx.actions.declare_file(ctx.label.name + ".sh")

    # Replay commands are printed for the workspace, not for the test's sandbox.
    replay = "bazel run {} --".format(str(ctx.attr.tenure.label).lstrip("@") if not ctx.attr.tenure.label.workspace_name else ctx.attr.tenure.label)
    ctx.actions.write(
        script,
        "#!/bin/sh\nTENURE_PROGRAM={} exec {}\n".format(_quote(replay), " ".join([_quote(word) for word in words])),
        is_executable = True,
    )
    runfiles = ctx.runfiles(ctx.files.srcs).merge(ctx.attr.tenure[DefaultInfo].default_runfiles)
    runfiles = runfiles.merge_all([ctx.runfiles(ctx.files.data)] + [target[DefaultInfo].default_runfiles for target in ctx.attr.data])
    return [DefaultInfo(executable = script, runfiles = runfiles)]

_scenario_test = rule(
    implementation = _scenario_test_impl,
    test = True,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "flags": attr.string_list(),
        "srcs": attr.label_list(allow_files = True, allow_empty = False, mandatory = True),
        "tenure": attr.label(executable = True, cfg = "target", mandatory = True),
    },
)

def tenure_scenario_test(
        name,
        src = None,
        srcs = [],
        runs = None,
        elector = None,
        search_runs = 0,
        faults = [],
        hunt = None,
        tenure = Label("//tools:tenure"),
        size = "small",
        keep_settings = False,
        expect = None,
        vary_timings = False,
        programs = False,
        data = [],
        **kwargs):
    """Tests that scenarios do what they expect, and that a search breaks nothing.

    Args:
      name: the test.
      src: a scenario file.
      srcs: several scenario files.
      runs: how many seeds each expectation must hold on; by default 200, or 20 with `programs`.
      elector: replaces every candidate's elector.
      search_runs: how many seeds to search, with each file as the fleet.
      faults: the kinds or groups of fault that the search may use.
      hunt: the kind of violation that the search looks for; by default, any.
      tenure: the program to use; a `tenure_program` knows your own electors.
      size: as for any test.
      keep_settings: replacing the elector changes none of the file's settings.
      expect: the name or number of the one expectation to play, and to search.
      vary_timings: the search also draws the fleet's timings and the latency.
      programs: run each candidate's real program in virtual time, not its model.
      data: those programs, and the files that they need.
      **kwargs: as for any test; `shard_count` divides the search.
    """
    flags = {
        "elector": elector,
        "expect": expect,
        "faults": ",".join(faults),
        "hunt": hunt,
        "keep_settings": keep_settings,
        "programs": programs,
        "runs": runs,
        "search_runs": search_runs,
        "vary_timings": vary_timings,
    }
    _scenario_test(
        name = name,
        srcs = srcs + ([src] if src else []),
        flags = ["--{}={}".format(flag, value) for flag, value in flags.items() if value],
        tenure = tenure,
        data = data,
        size = size,
        **kwargs
    )

def tenure_program(name, srcs = [], deps = [], copts = [], data = [], **kwargs):
    """The `tenure` command, with the electors that `srcs` register.

    Args:
      name: the program.
      srcs: C++ files that call `tenure::model::RegisterElector`.
      deps: what they need, besides Tenure's own headers.
      copts: as for `cc_binary`.
      data: as for `cc_binary`.
      **kwargs: as for `cc_binary`.
    """
    cc_binary(
        name = name,
        srcs = srcs,
        copts = ["-std=c++20"] + copts,
        data = data + [Label("//scenarios")],
        deps = deps + [Label("//model/electors"), Label("//tools:main")],
        **kwargs
    )
