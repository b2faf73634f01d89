"""Builds a stock program with Maven and javac."""

load("//tests/libraries:install.bzl", "installed_program")

def java_program(name, version):
    """The Main.java and pom.xml of the calling package, as an executable called `name`.

    Args:
      name: the target.
      version: of the library.
    """
    installed_program(
        name = name,
        script = "//tests/libraries/java:build.sh",
        # buildifier: leave-alone
        srcs = [
            "//tools:tenure",
            "//tests/libraries/java:training.txtpb",
            "pom.xml",
            "Main.java",
            "//tests/libraries/java:stock",
        ],
        args = [version],
    )
