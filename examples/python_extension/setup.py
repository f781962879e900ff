"""Builds the extension: `pip install --no-build-isolation .`, where taper is installed."""

from setuptools import setup  # type: ignore[import-untyped]
from taper.cpp_extension import CppExtension

setup(name="my_ops", ext_modules=[CppExtension("my_ops", ["my_ops.cc"])])
