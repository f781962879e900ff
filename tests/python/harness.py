"""Runs one expression in Taper and in PyTorch, and compares what comes of it."""

import subprocess
import sys
import textwrap
import unittest
import warnings

import numpy as np
import taper
import torch


def operands(library):
    """The names that an expression can use. `t` is the library."""
    random = np.random.default_rng(0)
    arrays = {
        "x": random.normal(size=(2, 3, 4)).astype(np.float32),
        "y": random.normal(size=(3, 4)).astype(np.float32),
        "m": random.normal(size=(3, 3)),
        "v": random.uniform(0.5, 2, size=4).astype(np.float32),
        "z": (random.normal(size=(2, 3)) + 1j * random.normal(size=(2, 3))).astype(np.complex64),
        "i": np.array([[1, -7, 3], [4, 5, -2]]),
        "k": np.array([2, 0, 1]),
        "b": np.array([[True, False, True], [False, False, True]]),
        "s": np.array(0.5, dtype=np.float32),
    }
    return {name: library.tensor(array) for name, array in arrays.items()} | {
        "t": library,
        "np": np,
    }


def outcome(code, library):
    """The value of the last of the statements in `code`, or its exception."""
    names = operands(library)
    *statements, expression = code.split("; ")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            exec("\n".join(statements), names)
            return eval(expression, names)
        except Exception as error:
            return error


def run_python(code):
    """Runs a program in a process of its own."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


class TestCase(unittest.TestCase):
    def assert_as_pytorch(self, lines):
        """Each line gives the same values, dtypes and shapes in both libraries."""
        for code in map(str.strip, lines.strip().splitlines()):
            with self.subTest(code):
                expected = outcome(code, torch)
                self.assertNotIsInstance(expected, Exception, "PyTorch refuses it")
                self.assert_same(outcome(code, taper), expected)

    def assert_refused_as_pytorch(self, lines):
        """Each line raises the same type of exception in both."""
        for code in map(str.strip, lines.strip().splitlines()):
            with self.subTest(code):
                expected = outcome(code, torch)
                self.assertIsInstance(expected, Exception, "PyTorch takes it")
                self.assertIsInstance(outcome(code, taper), type(expected))

    def assert_same(self, actual, expected):
        if isinstance(actual, Exception):
            raise actual
        if isinstance(expected, torch.Tensor):
            self.assertIsInstance(actual, taper.Tensor)
            self.assertEqual(f"torch.{actual.dtype.name}", str(expected.dtype))
            self.assertEqual(actual.shape, tuple(expected.shape))
            self.assertEqual(actual.requires_grad, expected.requires_grad)
            np.testing.assert_allclose(actual.tolist(), expected.tolist(), rtol=2e-5, atol=1e-6)
        elif isinstance(expected, tuple | list):
            self.assertEqual(isinstance(actual, list), isinstance(expected, list))
            self.assertEqual(len(actual), len(expected))
            for pair in zip(actual, expected, strict=True):
                self.assert_same(*pair)
        else:
            self.assertIs(type(actual), type(expected))
            self.assertEqual(actual, expected)

    def assert_prints(self, code, text):
        process = run_python(code)
        self.assertEqual((process.returncode, process.stdout.strip()), (0, text), process.stderr)
