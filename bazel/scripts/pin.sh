# ./dev pin NAME [PACKAGES]: Solves bazel/pins/NAME.txt again, from its first line or PACKAGES.

(($# >= 1)) || die "usage: ./dev pin NAME [PACKAGES]"
pins=$ROOT/bazel/pins/$1.txt
packages=("${@:2}")
((${#packages[@]})) || read -ra packages < <(sed -n '1s/^# Solved from: //p' "$pins")

solved=$(conda_create --prefix "$TOOLS/unused" --dry-run --json "${packages[@]}" |
  python3 -c 'import json, sys
for package in json.load(sys.stdin)["actions"]["LINK"]:
    print("{name}={version}={build}".format(**package))' | sort)
printf '# Solved from: %s\n%s\n' "${packages[*]}" "$solved" >"$pins"
