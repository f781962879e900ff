"""Turns the op tables into C++. docs/architecture.md describes their format."""
