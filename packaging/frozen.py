"""The entry point of both programs in a PyInstaller build, and of their child processes."""

import os
import sys

from inspector.processes import child

child.run_if_child()
if os.path.basename(sys.executable).startswith("kinspect"):
    from inspector.cli.main import main
else:
    from inspector.gui.launch import main
main()
