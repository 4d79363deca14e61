# Finds the programs that the tests of notifications and metrics need. Sourced by
# the verbs that run them.

# Puts ntfy and promtool on PATH. Only Debian packages the second.
need_notify() {
  need notify
  command -v promtool >/dev/null && return
  local folder=$TOOLS/prometheus
  if [[ ! -x $folder/usr/bin/promtool ]]; then
    say "unpacking promtool into .tools"
    unpack_debian "$folder" prometheus >&2 || die "could not get promtool through apt; put it on PATH"
  fi
  PATH=$PATH:$folder/usr/bin
}
