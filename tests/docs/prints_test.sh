#!/usr/bin/env bash
# prints_test.sh PROGRAM PAGE: the program prints what the page's text blocks say.
set -euo pipefail

program=$PWD/$1
tests/docs/blocks text "$2" >"$TEST_TMPDIR/promised"
cd "$TEST_TMPDIR"
"$program" | diff promised -
