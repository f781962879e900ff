#!/usr/bin/env bash
# Installs Taper into the package. rattler-build runs this in a copy of the checkout.
set -euo pipefail

export HOME=$BUILDER_HOME
tools/bazel --batch --output_base="$SRC_DIR/../bazel" run //:install -- "$PREFIX"

# Conda supplies the dependencies.
rm "$PREFIX"/lib/taper/*.so*

environment=$(tools/environment environment.yml)
"$environment/bin/python3" packaging/licenses.py "$PREFIX" "$environment"
