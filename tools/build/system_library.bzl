"""Exposes libraries installed on the system under their usual Bazel labels."""

_LIBRARY = """
cc_library(
    name = "{name}",
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

_PROGRAM = """
sh_binary(
    name = "{name}",
    srcs = ["bin/{name}"],
    visibility = ["//visibility:public"],
)
"""

def _missing(ctx, what, detail = ""):
    fail("{} is not installed. Run tools/bazel, or install the Debian package {}.\n{}".format(
        what,
        ctx.attr.debian_package,
        detail,
    ))

def _link_flags(ctx, module):
    found = ctx.execute(["pkg-config", "--libs", module])
    if found.return_code != 0:
        _missing(ctx, module, found.stderr)
    return [flag for flag in found.stdout.strip().split(" ") if flag]

def _system_library_impl(ctx):
    build_files = {"": ""}
    for label, module in ctx.attr.libraries.items():
        package, _, name = label.partition(":")
        build_files[package] = build_files.get(package, "") + _LIBRARY.format(
            name = name,
            linkopts = ["-Wl,--as-needed"] + _link_flags(ctx, module),
        )
    for name in ctx.attr.programs:
        # The system's own copy matches the system's library; one earlier on PATH may not.
        path = ctx.path("/usr/bin/" + name)
        if not path.exists:
            path = ctx.which(name)
        if not path:
            _missing(ctx, name)
        ctx.symlink(path, "bin/" + name)
        build_files[""] += _PROGRAM.format(name = name)
    for package, content in build_files.items():
        ctx.file((package + "/" if package else "") + "BUILD.bazel", content)

system_library = repository_rule(
    implementation = _system_library_impl,
    attrs = {
        "debian_package": attr.string(mandatory = True),
        "libraries": attr.string_dict(doc = "Maps `package:target` to a pkg-config module."),
        "programs": attr.string_list(),
    },
    configure = True,
    local = True,
)
