"""Precompiles the system headers that nearly every file includes. Parsing them is a third of a build."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _provide(header, inputs):
    return [
        DefaultInfo(files = depset([header])),
        CcInfo(compilation_context = cc_common.create_compilation_context(headers = depset(inputs))),
    ]

def _precompiled_header_impl(ctx):
    header = ctx.actions.declare_file("tenure_{}.h".format(ctx.label.name))
    ctx.actions.write(header, "".join(["#include <{}>\n".format(name) for name in ctx.attr.includes]))
    if not ctx.attr.precompile:
        return _provide(header, [header])

    # The compiler takes it only if it was built with the flags of the file that includes it.
    compiled = ctx.actions.declare_file(header.basename + ".gch")
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features)
    is_clang = toolchain.compiler == "clang"
    flags = ["-xc++-header"] + (["-fpch-instantiate-templates"] if is_clang else [])
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        # Clang would record the file's path in this sandbox, and look for it there again.
        source_file = "-" if is_clang else header.path,
        output_file = compiled.path,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts + flags,
        use_pic = True,
    )
    ctx.actions.run_shell(
        command = '"$@" <' + header.path,
        arguments = [cc_common.get_tool_for_action(feature_configuration = features, action_name = "c++-compile")] + cc_common.get_memory_inefficient_command_line(
            feature_configuration = features,
            action_name = "c++-compile",
            variables = variables,
        ),
        inputs = depset([header], transitive = [toolchain.all_files]),
        outputs = [compiled],
        progress_message = "Precompiling " + header.short_path,
        use_default_shell_env = True,
    )
    return _provide(header, [header, compiled])

_precompiled_header = rule(
    implementation = _precompiled_header_impl,
    doc = "Gives tenure_NAME.h, which a target that depends on this rule can name in `-include`.",
    attrs = {
        "copts": attr.string_list(),
        "includes": attr.string_list(),
        "precompile": attr.bool(),
        "_cc_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

def precompiled_header(name, **kwargs):
    precompile = select({Label("//tools/build:precompiles"): True, "//conditions:default": False})
    _precompiled_header(name = name, precompile = precompile, **kwargs)
