#!/usr/bin/env bash
# postgres.sh FOLDER [SERVER FLAGS]: becomes a throw-away PostgreSQL, for tests
# and ./dev run --hosted. Its data and its only socket are in FOLDER, which is
# made private. The superuser `postgres` needs no password; others do.
set -euo pipefail

folder=$1
bin=$(dirname "$(command -v initdb)")
as_user=()
chmod 700 "$folder"
cd "$folder"

# PostgreSQL refuses to run as root.
if ((EUID == 0)); then
  as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups --)
  chown 65534:65534 .
  # That user cannot reach a checkout under /root, say.
  if ! "${as_user[@]}" test -x "$bin/postgres"; then
    if [[ ! -d install ]]; then
      mkdir install
      cp -a "$bin"/../{bin,lib,share} install
      chown -Rh 65534:65534 install
    fi
    bin=$folder/install/bin
  fi
fi

if [[ ! -d data ]]; then
  # A locale that does not sort by bytes, as most real databases have.
  TZ=GMT LC_ALL=C "${as_user[@]}" "$bin/initdb" --pgdata data --username postgres --encoding UTF8 \
    --locale-provider icu --icu-locale en-US --auth trust --no-sync --no-instructions >/dev/null
  printf 'local all postgres trust\nlocal all all scram-sha-256\n' >data/pg_hba.conf
fi
LC_ALL=C exec "${as_user[@]}" "$bin/postgres" -D data -k "$folder" -p 5432 -c listen_addresses= "${@:2}"
