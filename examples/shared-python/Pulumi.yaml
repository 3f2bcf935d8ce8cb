name: shared
description: One file system, with a writer and a read-only reader on the same directory
runtime:
  name: python
  options:
    virtualenv: venv
