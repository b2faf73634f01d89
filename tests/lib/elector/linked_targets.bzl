"""Lists what a library brings to a link. genquery would download Bazel's Python rules."""

def _linked_targets_impl(ctx):
    inputs = ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(out, "".join(["{}\n".format(item.owner) for item in inputs]))
    return [DefaultInfo(files = depset([out]), runfiles = ctx.runfiles([out]))]

linked_targets = rule(
    implementation = _linked_targets_impl,
    attrs = {"library": attr.label(providers = [CcInfo], mandatory = True)},
)
