# ./dev build: Builds optimised programs into dist/bin.

build_programs
