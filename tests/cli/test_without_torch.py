"""Torch takes seconds to load, and nothing that is done with a table needs it."""

import subprocess
import sys

from dfst_lib import get_task, write_table

SCRIPT = """
import sys
from dfst_lib.cli import main
for line in sys.stdin:
    assert main(line.split()) == 0, line
    assert "torch" not in sys.modules, line
"""
COMMANDS = """\
prove table.csv --task add2
check table.certificate.json
play table.csv 1+1 --out table.html --task add2
run table.csv 1+1
prove add2-exact --certificate shipped.json
check add2-exact
play add2-exact 1+1 --out shipped.html
solve 1+1
run 1RB1LB_1LA1RZ --universal
"""


def test_commands_on_tables_load_no_torch():
    write_table(get_task("add2").table, "table.csv")
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, input=COMMANDS, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
