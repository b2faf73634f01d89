"""The template that Bazel's built-in WORKSPACE suffix loads."""

JDK_BUILD_TEMPLATE = ""
