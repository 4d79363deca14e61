#!/bin/sh
# Tells Bazel which commit it builds, for --version.
echo "STABLE_COMMIT $(git describe --always --abbrev=12 --dirty --exclude '*' 2>/dev/null || echo unknown)"
