"""Runs the Python client's own example, from the installed package.

The example leaves the path of its kubeconfig blank for the user, and fails without one on any
cluster. This fills in that blank, and changes nothing else.
"""

import os
from importlib import resources

BLANK = 'config_file=r""'

path = resources.files("kubernetes.leaderelection") / "example.py"
source = path.read_text()
if source.count(BLANK) != 1:
    raise SystemExit(f"{path} no longer has one {BLANK}")
filled = source.replace(BLANK, f"config_file={os.environ['KUBECONFIG']!r}")
exec(compile(filled, str(path), "exec"), {"__name__": "__main__"})  # noqa: S102
