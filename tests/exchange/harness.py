"""What the tests share: a scratch folder, and a way to run Taper on a file."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import torch

BIN = Path("bazel-bin").resolve()


class TaperError(Exception):
    pass


def run(program, *arguments):
    done = subprocess.run([BIN / program, *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        raise TaperError(f"status {done.returncode}: {done.stderr}")
    return done.stdout


class Case(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def drive(self, command, file, output="output.pt"):
        """Runs a command of driver.cc, and returns the path of what it wrote."""
        run("tests/exchange/driver", command, file, self.folder / output)
        return self.folder / output

    def saved(self, value, **options):
        torch.save(value, self.folder / "input.pt", **options)
        return self.folder / "input.pt"

    def through(self, command, value, **options):
        return torch.load(self.drive(command, self.saved(value, **options)), weights_only=True)
