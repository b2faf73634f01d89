"""Runs clang-tidy and clang-format as one cached action per source file."""

_LANGUAGE = "-std=c++20"

def _lint_header_impl(ctx):
    compiled = ctx.actions.declare_file(ctx.label.name + ".pch")
    ctx.actions.run_shell(
        inputs = [ctx.file.header],
        outputs = [compiled],
        # clang-tidy walks the whole header for each file, and needs only its declarations.
        command = '"$TENURE_CLANG_BIN/clang-22" {} -xc++-header -Xclang -skip-function-bodies -fpch-instantiate-templates - -o {} <{}'.format(
            _LANGUAGE,
            compiled.path,
            ctx.file.header.path,
        ),
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([compiled]))]

lint_header = rule(
    implementation = _lint_header_impl,
    doc = "Precompiles a header for clang-tidy.",
    attrs = {"header": attr.label(allow_single_file = True)},
)

def _lint_impl(target, ctx):
    if CcInfo not in target or ctx.label.workspace_name:
        return []
    compilation = target[CcInfo].compilation_context
    header = ctx.file._test_header if ctx.rule.kind == "cc_test" else ctx.file._header
    flags = ["-xc++", _LANGUAGE, "-include-pch", header.path, "-iquote", ".", "-iquote", ctx.bin_dir.path]
    flags += ["-D" + define for define in compilation.defines.to_list()]
    flags += ["-isystem" + folder for folder in compilation.includes.to_list()]
    stamps = []
    for source in getattr(ctx.rule.files, "srcs", []) + getattr(ctx.rule.files, "hdrs", []):
        if not source.is_source or source.extension not in ("cc", "h"):
            continue
        stamp = ctx.actions.declare_file("{}.lint/{}.ok".format(ctx.label.name, source.short_path))
        command = "clang-format-19 --dry-run --Werror " + source.path

        # Headers are checked through the sources that include them.
        if source.extension == "cc":
            command += " && {{ out=$(\"$TENURE_CLANG_BIN/clang-tidy\" --quiet {} -- {} 2>&1) || {{ echo \"$out\"; false; }}; }}".format(
                source.path,
                " ".join(flags),
            )
        ctx.actions.run_shell(
            inputs = depset([source, header] + ctx.files._configs, transitive = [compilation.headers]),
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
        "_header": attr.label(default = "//tools/build:common_for_lint", allow_single_file = True),
        "_test_header": attr.label(default = "//tools/build:common_to_tests_for_lint", allow_single_file = True),
    },
)
