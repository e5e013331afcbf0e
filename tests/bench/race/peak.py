"""Runs a command, then prints its status and its peak RSS as a line of JSON.

A child's peak starts at its parent's, so the parent has to be smaller than any contender, which the driver is not.
"""

import os
import sys

if __name__ == "__main__":
    child = os.posix_spawnp("setpriv", ["setpriv", "--pdeathsig", "KILL", *sys.argv[1:]], os.environ)
    _, status, usage = os.wait4(child, 0)
    print(f'\n{{"status": {os.waitstatus_to_exitcode(status)}, "rss_mib": {usage.ru_maxrss / 1024}}}')
