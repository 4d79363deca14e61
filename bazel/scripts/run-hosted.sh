# A hosted server on a throw-away PostgreSQL. Sourced by run.sh, with the
# server's flags as its arguments.

need postgres
cli=$ROOT/dist/bin/erun-status
server=$ROOT/dist/bin/erun-statusd
# Not TMPDIR: a socket's path must be short, and open to PostgreSQL's user.
folder=$(mktemp -d /tmp/erun-status.XXXXXX)

# The server first, and then its database. SIGINT is PostgreSQL's fast shutdown.
clean_up() {
  if [[ ${server_pid:-} ]] && kill "$server_pid" 2>/dev/null; then wait "$server_pid" || true; fi
  if [[ ${database_pid:-} ]] && kill -INT "$database_pid" 2>/dev/null; then wait "$database_pid" || true; fi
  rm -rf "$folder"
}
trap clean_up EXIT
trap exit INT TERM HUP

"$ROOT/bazel/scripts/postgres.sh" "$folder" >"$folder/log" 2>&1 &
database_pid=$!
export ERUN_STATUS_DATABASE_URL="postgresql://postgres@/postgres?host=$folder&port=5432"
until pg_isready --quiet --dbname "$ERUN_STATUS_DATABASE_URL"; do
  kill -0 "$database_pid" 2>/dev/null || die "PostgreSQL did not start: $(<"$folder/log")"
  sleep 0.1
done

"$server" migrate >&2
psql --no-psqlrc --quiet --output /dev/null "$ERUN_STATUS_DATABASE_URL" \
  --command "SELECT erun_status.create_environment('demo', 'dev', 'local-agent', '', '', '')"
# The demonstration has a tenant of its own, also inside an erun environment.
unset ERUN_TENANT ERUN_ENVIRONMENT "${!ERUN_MCP_@}"
"$cli" token keygen --key "$folder/key" >/dev/null
token=$("$cli" token mint --key "$folder/key" --scope erun:admin)

mkfifo "$folder/stdout"
"$server" --trusted-issuer "file://$folder/key.pub=demo" "$@" >"$folder/stdout" &
server_pid=$!
exec 3<"$folder/stdout"
if read -r listening <&3; then
  echo "$listening"
  if [[ $listening =~ grpc=([^ ]+)\ http=([^ ]+) ]]; then
    cat <<EOF

The tenant "demo" has the environment "dev". The database goes when this stops.

export ERUN_STATUS_SERVER=${BASH_REMATCH[1]}
export ERUN_STATUS_TOKEN=$token
curl -H 'Authorization: Bearer $token' http://${BASH_REMATCH[2]}/v1/environments/dev/ai-sessions -d '{"sessionId":"first","event":"turn-end"}'
EOF
  else
    cat <&3 # It was asked for --help.
  fi
fi
wait "$server_pid"
