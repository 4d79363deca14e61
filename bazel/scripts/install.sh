# ./dev install [PREFIX]: Installs the package under PREFIX (~/.local), with its programs in PREFIX/bin.

(($# <= 1)) && [[ ${1:-} != -* ]] || die "usage: ./dev install [PREFIX]"
prefix=$(realpath --canonicalize-missing --no-symlinks "${1:-$HOME/.local}")
home=$prefix/lib/erun-status
units=$prefix/share/systemd/user

# Before the build, which is slow.
mkdir -p "$prefix"/{bin,lib} "$units" && [[ -w $prefix/bin && -w $prefix/lib && -w $units ]] ||
  die "cannot write under $prefix: name another PREFIX"
[[ ! -e $home || -f $home/bin/erun-statusd ]] || die "$home is in the way, and is not an earlier install"
tarball=$("$ROOT/dev" package)

# Swapped in whole, since hooks may be calling the old one.
stage=$(mktemp -d "$home.XXXXXX")
trap 'rm -rf "$stage"' EXIT
tar --extract --file "$tarball" --directory "$stage" --no-same-owner
[[ ! -e $home ]] || mv "$home" "$stage/old"
mv "$stage"/erun-status-* "$home"
for program in "$home"/bin/*; do
  ln --symbolic --relative --force "$program" "$prefix/bin/"
done
unit=$(<"$home/share/erun-status.service")
echo "${unit/'%h/.local'/"${prefix//%/%%}"}" >"$units/erun-status.service"

say "installed erun-statusd, erun-status and erun-status-hook in $prefix/bin"
[[ :$PATH: == *:"$prefix/bin":* ]] || say "that folder is not on PATH: export PATH=${prefix@Q}/bin:\$PATH"
