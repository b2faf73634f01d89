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

# For reports and commands, whose speed nobody waits on. It takes a third off their build time.
_COLD_COPTS = select({
    Label("//tools/build:optimised"): ["-O1"],
    "//conditions:default": [],
})

# Test bodies are not optimised: that halves their build time.
TEST_COPTS = ["-O0", "-U_FORTIFY_SOURCE"]

def _compile(base, header, copts, deps):
    """Returns a target's `copts` and `deps`. One with flags of its own cannot share a precompiled header."""
    if copts:
        return {"copts": base + copts, "deps": deps}

    # It is included even where it is not precompiled, so that what compiles here compiles for a dependent.
    # Clang looks for the precompiled form only beside the path that it is given.
    label = Label("//tools/build:" + header)
    return {
        "copts": base + ["-Winvalid-pch", "-include", "$(execpath {})".format(label)],
        "deps": deps + [label],
    }

def tenure_library(name, copts = [], deps = [], hot = False, visibility = None, **kwargs):
    """A C++ library that keeps to the layers.

    Args:
      name: the library.
      copts: flags of its own.
      deps: its dependencies.
      hot: whether the event loop runs through it.
      visibility: in place of that of its layer.
      **kwargs: passed to cc_library.
    """
    check_layers(deps)
    usual = COPTS + (_COLD_COPTS if native.package_name().startswith("tools") else [])
    base, header = (COPTS + HOT_COPTS, "common_to_hot_code") if hot else (usual, "common")
    kwargs.update(_compile(base, header, copts, deps))
    cc_library(name = name, visibility = visibility or layer_visibility(), **kwargs)

def tenure_binary(name, copts = [], deps = [], **kwargs):
    kwargs.update(_compile(COPTS, "common", copts, deps))
    cc_binary(name = name, **kwargs)

def tenure_test(name, deps = [], copts = [], size = "small", **kwargs):
    """A GoogleTest program."""
    kwargs.update(_compile(COPTS + TEST_COPTS, "common_to_tests", copts, deps + ["@com_google_googletest//:gtest_main"]))
    cc_test(name = name, size = size, **kwargs)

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
