# Finds a browser for the board's tests. Sourced by the verbs that need it.

# Unpacks Debian's Chromium into a folder, with a script that starts it there.
unpack_chromium() {
  local folder=$1
  unpack_debian "$folder" chromium fonts-dejavu-core || return
  [[ -x $folder/usr/lib/chromium/chromium ]] || return

  cat >"$folder/fonts.conf" <<'END'
<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <include ignore_missing="yes">/etc/fonts/fonts.conf</include>
  <cachedir prefix="relative">font-cache</cachedir>
</fontconfig>
END
  cat >"$folder/chromium" <<'END'
#!/bin/sh
here=$(dirname "$0")
libraries=$here/usr/lib/x86_64-linux-gnu
export LD_LIBRARY_PATH="$libraries:$libraries/pulseaudio:$here/lib/x86_64-linux-gnu"
export FONTCONFIG_FILE="$here/fonts.conf"
exec "$here/usr/lib/chromium/chromium" "$@"
END
  chmod +x "$folder/chromium"
}

# Exports CHROMIUM, unless it is set: one on PATH, else Debian's in .tools.
need_chromium() {
  local name
  for name in chromium chromium-browser google-chrome; do
    CHROMIUM=${CHROMIUM:-$(command -v "$name" || true)}
  done
  export CHROMIUM=${CHROMIUM:-$TOOLS/chromium/chromium}
  [[ $CHROMIUM == "$TOOLS/chromium/chromium" && ! -x $CHROMIUM ]] || return 0
  say "unpacking Chromium into .tools"
  unpack_chromium "$TOOLS/chromium" >&2 ||
    die "could not get Chromium through apt; install it, or set CHROMIUM to its path"
}
