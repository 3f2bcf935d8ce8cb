"""Deploys the program beside this file with the Automation API, which needs no language host."""

import runpy
import sys

from pulumi import automation


def program() -> None:
    runpy.run_path("__main__.py")


project, stack = sys.argv[1:]
options = automation.LocalWorkspaceOptions(work_dir=".")
automation.select_stack(stack, project_name=project, program=program, opts=options).up(on_output=print)
