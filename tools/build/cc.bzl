"""C++ rules with the project's language level and warnings."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":layers.bzl", "check_layers", "layer_visibility")

COPTS = ["-std=c++20"] + select({
    Label("//tools/build:warnings_are_errors"): [
        "-Wall",
        "-Wextra",
        "-Werror",
        # Designated initializers leave the other fields at their defaults.
        "-Wno-missing-field-initializers",
    ],
    "//conditions:default": [],
})

# For the event loop. Position-independent code otherwise keeps GCC from inlining.
HOT_COPTS = ["-fno-semantic-interposition"] + select({
    Label("//tools/build:optimised"): ["-O3", "-fomit-frame-pointer"],
    "//conditions:default": [],
})

def tenure_library(name, copts = [], deps = [], visibility = None, **kwargs):
    check_layers(deps)
    cc_library(name = name, copts = COPTS + copts, deps = deps, visibility = visibility or layer_visibility(), **kwargs)

def tenure_binary(name, copts = [], **kwargs):
    cc_binary(name = name, copts = COPTS + copts, **kwargs)

def tenure_test(name, deps = [], copts = [], size = "small", **kwargs):
    """A GoogleTest program. Test bodies are not optimised: that halves their build time."""
    cc_test(
        name = name,
        size = size,
        copts = COPTS + ["-O0", "-U_FORTIFY_SOURCE"] + copts,
        deps = deps + ["@com_google_googletest//:gtest_main"],
        **kwargs
    )

def tenure_proto_library(name, src, **kwargs):
    """Compiles one .proto file that imports no other.

    Args:
      name: the C++ library.
      src: the .proto file.
      **kwargs: passed to the library.
    """
    stem = src.removesuffix(".proto")
    native.genrule(
        name = name + "_sources",
        srcs = [src],
        outs = [stem + ".pb.h", stem + ".pb.cc"],
        cmd = "$(execpath @com_google_protobuf//:protoc) -I$$(dirname $<) --cpp_out=$(RULEDIR) $<",
        tools = ["@com_google_protobuf//:protoc"],
    )
    cc_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        deps = ["@com_google_protobuf//:protobuf"],
        visibility = layer_visibility(),
        **kwargs
    )
