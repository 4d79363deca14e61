# ./dev test-uplink [PYTEST FLAGS]: Breaks each part of the uplink, and runs the conformance cases through it.

build_programs
need faketime postgres python
cd "$ROOT" || exit
pytest --numprocesses=2 tests/uplink/check_*.py "$@"
