"""Runs clang-tidy and clang-format as one cached action per source file."""

def _lint_impl(target, ctx):
    if CcInfo not in target or ctx.label.workspace_name:
        return []
    compilation = target[CcInfo].compilation_context
    flags = ["-xc++", "-std=c++20", "-iquote", ".", "-iquote", ctx.bin_dir.path]
    flags += ["-D" + define for define in compilation.defines.to_list()]
    stamps = []
    for source in getattr(ctx.rule.files, "srcs", []) + getattr(ctx.rule.files, "hdrs", []):
        if not source.is_source or source.extension not in ("cc", "h"):
            continue
        stamp = ctx.actions.declare_file("{}.lint/{}.ok".format(ctx.label.name, source.short_path))
        command = "clang-format-19 --dry-run --Werror " + source.path

        # Headers are checked through the sources that include them.
        if source.extension == "cc":
            command += " && {{ out=$(clang-tidy-19 --quiet {} -- {} 2>&1) || {{ echo \"$out\"; false; }}; }}".format(
                source.path,
                " ".join(flags),
            )
        ctx.actions.run_shell(
            inputs = depset([source] + ctx.files._configs, transitive = [compilation.headers]),
            outputs = [stamp],
            command = command + " && touch " + stamp.path,
            mnemonic = "Lint",
            progress_message = "Linting " + source.short_path,
            use_default_shell_env = True,
        )
        stamps.append(stamp)
    return [OutputGroupInfo(lint = depset(stamps))]

lint = aspect(
    implementation = _lint_impl,
    attrs = {
        "_configs": attr.label_list(
            default = ["//:.clang-format", "//:.clang-tidy"],
            allow_files = True,
        ),
    },
)
