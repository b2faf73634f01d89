"""Registers no Java toolchain, so that none is downloaded."""

def rules_java_dependencies():
    pass

def rules_java_toolchains():
    pass
