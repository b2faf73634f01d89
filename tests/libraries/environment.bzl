"""Hands a few of the user's variables to the actions that build real libraries.

--action_env would do it too, but would make Bazel compile all the C++ again.
"""

_VARIABLES = [
    "GOCACHE",
    "GOMODCACHE",
    "GONOSUMDB",
    "GOPATH",
    "GOPROXY",
    "GOSUMDB",
    "HOME",
    "HTTPS_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "NPM_CONFIG_REGISTRY",
    "PIP_CERT",
    "PIP_INDEX_URL",
    "SSL_CERT_FILE",
    "TENURE_CACHE",
    "TENURE_GO",
    "XDG_CACHE_HOME",
    "https_proxy",
    "no_proxy",
    "npm_config_registry",
]

def _build_environment_impl(ctx):
    ctx.file("BUILD.bazel", 'exports_files(["variables.sh"])\n')
    ctx.file("variables.sh", "".join([
        "export {}='{}'\n".format(name, ctx.os.environ[name].replace("'", "'\\''"))
        for name in _VARIABLES
        if name in ctx.os.environ
    ]))

build_environment = repository_rule(implementation = _build_environment_impl, environ = _VARIABLES)
