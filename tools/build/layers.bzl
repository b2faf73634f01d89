"""Which folder may depend on which. docs/architecture.md has the picture."""

# Each folder, and those that it may use besides whatever they may use.
_USES = {
    "lib": [],
    "lib/cli": ["lib/os"],
    "lib/core": ["lib/os"],
    "lib/elector": ["lib/kube"],
    "lib/example": ["lib/elector"],
    "lib/exec": ["lib/cli", "lib/elector"],
    "lib/kube": ["lib/core"],
    "lib/os": ["lib"],
    "model/checks": ["model/events"],
    "model/electors": ["lib/core", "model/scenario"],
    "model/events": ["model/scenario"],
    "model/evidence": ["model/explore"],
    "model/explore": ["model/format", "model/runner"],
    "model/faults": ["model/kubernetes"],
    "model/format": ["model/checks", "model/electors", "model/faults"],
    "model/hosts": ["model/kubernetes", "sim/supervisor"],
    "model/kubernetes": ["lib/kube", "model/world"],
    "model/runner": ["model/checks", "model/faults", "model/hosts"],
    "model/scenario": ["sim"],
    "model/world": ["model/events"],
    "sim": ["lib/os"],
    "sim/supervisor": ["sim"],
}

def _reach(folder):
    reached = {folder: True}
    for _ in _USES:
        for user in reached.keys():
            reached.update({used: True for used in _USES[user]})
    return reached

def layer_visibility():
    """Returns the folders that may depend on the present one."""
    folder = native.package_name()
    users = ["//{}:__pkg__".format(user) for user in _USES if folder in _reach(user)]
    return users + ["//tests:__subpackages__"] + ([] if folder.startswith("tests") else ["//tools:__subpackages__"])

def check_layers(deps):
    """Holds public targets, which visibility cannot hide, to the same rule.

    Args:
      deps: the dependencies of a target in the present folder.
    """
    folder = native.package_name()
    if folder.split("/")[0] in ("tests", "tools"):
        return
    if folder not in _USES:
        fail("add {} to tools/build/layers.bzl".format(folder))
    for dep in deps:
        if dep.startswith("//") and dep[2:].partition(":")[0] not in _reach(folder):
            fail("{} may not depend on {}; see tools/build/layers.bzl".format(folder, dep))
