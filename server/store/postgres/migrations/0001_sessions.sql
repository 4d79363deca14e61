-- The registry, each session's last event, and the role that requests run as.

-- Any other encoding would refuse some reports, and only when they came.
DO $$
BEGIN
  IF getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN
    RAISE 'the database''s encoding is %: create it with ENCODING UTF8', getdatabaseencoding();
  END IF;
END $$;

-- Roles belong to the whole cluster, so this one may exist already, or be in
-- the making for another database.
DO $$
BEGIN
  IF to_regrole('erun_status_tenant') IS NULL THEN
    CREATE ROLE erun_status_tenant NOLOGIN NOBYPASSRLS;
  END IF;
EXCEPTION WHEN duplicate_object OR unique_violation THEN
END $$;

-- So that one URL can both migrate and serve, where its user may grant this.
DO $$
BEGIN
  GRANT erun_status_tenant TO CURRENT_USER;
EXCEPTION WHEN insufficient_privilege OR unique_violation THEN
END $$;

-- Names and ids compare as bytes, whatever the database's locale.
CREATE TABLE erun_status.environments (
  tenant text COLLATE "C" NOT NULL CHECK (tenant <> ''),
  environment_id uuid NOT NULL DEFAULT gen_random_uuid(),
  name text COLLATE "C" NOT NULL,
  type text NOT NULL CHECK (type IN ('local-agent', 'remote-agent', 'runtime', 'host')),
  kubernetes_context text NOT NULL,
  context_id text NOT NULL,
  runtime_version text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  -- Kept by triggers, so that the limit never counts rows.
  session_count integer NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant, environment_id),
  UNIQUE (tenant, name)
);

CREATE TABLE erun_status.ai_sessions (
  tenant text COLLATE "C" NOT NULL,
  environment_id uuid NOT NULL,
  session_id text COLLATE "C" NOT NULL,
  tool text NOT NULL,
  event text NOT NULL CHECK (event IN ('turn-start', 'tool-use', 'turn-end', 'notify', 'exit')),
  exit_code bigint,
  exit_reason text NOT NULL,
  occurred_at timestamptz NOT NULL,
  -- Indexed in place of occurred_at, so that a live session's report changes no index.
  ended_at timestamptz GENERATED ALWAYS AS (CASE WHEN event = 'exit' THEN occurred_at END) STORED,
  PRIMARY KEY (tenant, environment_id, session_id),
  FOREIGN KEY (tenant, environment_id) REFERENCES erun_status.environments ON DELETE CASCADE
) WITH (fillfactor = 80);

CREATE INDEX ai_sessions_ended ON erun_status.ai_sessions (tenant, environment_id, ended_at)
  WHERE ended_at IS NOT NULL;

-- Isolation. No request filters by tenant: these policies do, for the owner of the tables too.
ALTER TABLE erun_status.environments ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE erun_status.ai_sessions ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON erun_status.environments
  USING (tenant = current_setting('erun_status.tenant', true));
CREATE POLICY own_tenant ON erun_status.ai_sessions
  USING (tenant = current_setting('erun_status.tenant', true));

GRANT USAGE ON SCHEMA erun_status TO erun_status_tenant;
GRANT SELECT ON erun_status.migrations TO erun_status_tenant;
GRANT SELECT, INSERT, DELETE, UPDATE (session_count) ON erun_status.environments TO erun_status_tenant;
GRANT SELECT, INSERT, DELETE, UPDATE ON erun_status.ai_sessions TO erun_status_tenant;

-- Makes the rest of the transaction one tenant's. Each request is one call of a function that
-- starts here, so it takes one round trip and leaves nothing on the connection.
CREATE FUNCTION erun_status.enter(in_tenant text) RETURNS text LANGUAGE sql AS $$
  SELECT set_config('role', 'erun_status_tenant', true)
    || set_config('erun_status.tenant', in_tenant, true)
    -- Every query here goes by key. Statistics that one large environment has skewed must not make
    -- the others scan it, or be planned or compiled again on each call.
    || set_config('enable_seqscan', 'off', true)
    || set_config('plan_cache_mode', 'force_generic_plan', true)
    || set_config('jit', 'off', true)
$$;

-- Enters the tenant, and finds an environment by name or id. All null if there is none.
CREATE FUNCTION erun_status.find_environment(in_tenant text, in_key text)
RETURNS erun_status.environments LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
  env erun_status.environments;
BEGIN
  IF in_key ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN
    SELECT * INTO env FROM erun_status.environments WHERE environment_id = in_key::uuid;
  ELSE
    SELECT * INTO env FROM erun_status.environments WHERE name = in_key;
  END IF;
  RETURN env;
END $$;

-- Tells every replica, on commit, which environment changed.
CREATE FUNCTION erun_status.announce(env erun_status.environments) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('erun_status', env.name || ' ' || env.tenant);
END $$;

-- Gives no row if the name is taken.
CREATE FUNCTION erun_status.create_environment(
  in_tenant text, in_name text, in_type text, in_kubernetes_context text, in_context_id text,
  in_runtime_version text)
RETURNS SETOF erun_status.environments LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
  env erun_status.environments;
BEGIN
  INSERT INTO erun_status.environments (tenant, name, type, kubernetes_context, context_id, runtime_version)
  VALUES (in_tenant, in_name, in_type, in_kubernetes_context, in_context_id, in_runtime_version)
  ON CONFLICT (tenant, name) DO NOTHING RETURNING * INTO env;
  IF FOUND THEN
    PERFORM erun_status.announce(env);
    RETURN NEXT env;
  END IF;
END $$;

CREATE FUNCTION erun_status.list_environments(in_tenant text)
RETURNS SETOF erun_status.environments LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
BEGIN
  RETURN QUERY SELECT * FROM erun_status.environments ORDER BY name;
END $$;

CREATE FUNCTION erun_status.delete_environment(in_tenant text, in_key text)
RETURNS SETOF erun_status.environments LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := erun_status.find_environment(in_tenant, in_key);
BEGIN
  DELETE FROM erun_status.environments WHERE environment_id = env.environment_id;
  IF FOUND THEN
    PERFORM erun_status.announce(env);
    RETURN NEXT env;
  END IF;
END $$;

-- A session with its environment. An environment with none has one row, null from session_id on.
CREATE TYPE erun_status.session_row AS (
  environment text, type text, session_id text, tool text, event text, exit_code bigint,
  exit_reason text, occurred_at timestamptz
);

-- Gives one session, or all for a null id. Gives no row if there is no such environment.
CREATE FUNCTION erun_status.read_sessions(in_tenant text, in_key text, in_session_id text)
RETURNS SETOF erun_status.session_row LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := erun_status.find_environment(in_tenant, in_key);
BEGIN
  IF env.name IS NULL THEN
    RETURN;
  ELSIF in_session_id IS NULL THEN
    RETURN QUERY SELECT env.name, env.type, session_id, tool, event, exit_code, exit_reason, occurred_at
    FROM erun_status.ai_sessions WHERE environment_id = env.environment_id ORDER BY session_id;
  ELSE
    RETURN QUERY SELECT env.name, env.type, session_id, tool, event, exit_code, exit_reason, occurred_at
    FROM erun_status.ai_sessions WHERE environment_id = env.environment_id AND session_id = in_session_id;
  END IF;
  IF NOT FOUND THEN
    RETURN NEXT (env.name, env.type, NULL, NULL, NULL, NULL, NULL, NULL)::erun_status.session_row;
  END IF;
END $$;

-- Gives the named environments with their sessions, or all for null, as of one instant.
CREATE FUNCTION erun_status.survey(in_tenant text, in_names text[])
RETURNS SETOF erun_status.session_row LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
BEGIN
  RETURN QUERY SELECT name, type, session_id, tool, event, exit_code, exit_reason, occurred_at
  FROM erun_status.environments AS env LEFT JOIN LATERAL (
    SELECT * FROM erun_status.ai_sessions WHERE environment_id = env.environment_id ORDER BY session_id
  ) AS sessions ON true
  WHERE in_names IS NULL OR name = ANY (in_names) ORDER BY name, session_id;
END $$;

-- Replaces a session's last event. Gives no row if there is no such environment.
CREATE FUNCTION erun_status.report(
  in_tenant text, in_key text, in_session_id text, in_tool text, in_event text, in_exit_code bigint,
  in_exit_reason text)
RETURNS SETOF erun_status.session_row LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := erun_status.find_environment(in_tenant, in_key);
BEGIN
  IF env.name IS NULL THEN
    RETURN;
  END IF;
  RETURN QUERY INSERT INTO erun_status.ai_sessions AS last
    (tenant, environment_id, session_id, tool, event, exit_code, exit_reason, occurred_at)
  VALUES (env.tenant, env.environment_id, in_session_id, in_tool, in_event, in_exit_code, in_exit_reason,
    clock_timestamp())
  ON CONFLICT (tenant, environment_id, session_id) DO UPDATE SET
    tool = coalesce(nullif(in_tool, ''), last.tool), event = in_event, exit_code = in_exit_code,
    exit_reason = in_exit_reason, occurred_at = clock_timestamp()
  RETURNING env.name, env.type, session_id, tool, event, exit_code, exit_reason, occurred_at;
  PERFORM erun_status.announce(env);
END $$;

-- Counts a new session. Past the limit it evicts the oldest ended one, or refuses. The lock on the
-- environment's row makes new sessions take turns; reports of known ones never come here.
CREATE FUNCTION erun_status.admit_session() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  max_sessions CONSTANT integer := 10000;
  sessions integer;
BEGIN
  UPDATE erun_status.environments SET session_count = session_count + 1
  WHERE tenant = NEW.tenant AND environment_id = NEW.environment_id RETURNING session_count INTO sessions;
  IF sessions > max_sessions THEN
    DELETE FROM erun_status.ai_sessions
    WHERE tenant = NEW.tenant AND environment_id = NEW.environment_id AND session_id = (
      SELECT session_id FROM erun_status.ai_sessions
      WHERE tenant = NEW.tenant AND environment_id = NEW.environment_id
        AND ended_at IS NOT NULL AND session_id <> NEW.session_id
      ORDER BY ended_at LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
      RAISE 'the environment has % AI sessions, which is the limit, and none has ended', max_sessions
        USING ERRCODE = 'ES001';
    END IF;
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER admit AFTER INSERT ON erun_status.ai_sessions
  FOR EACH ROW EXECUTE FUNCTION erun_status.admit_session();

-- Keeps the count and the watchers right, also when an operator deletes sessions.
CREATE FUNCTION erun_status.forget_sessions() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments;
BEGIN
  FOR env IN
    UPDATE erun_status.environments AS e SET session_count = session_count - lost.sessions
    FROM (SELECT tenant, environment_id, count(*) AS sessions FROM gone GROUP BY 1, 2) AS lost
    WHERE e.tenant = lost.tenant AND e.environment_id = lost.environment_id RETURNING e.*
  LOOP
    PERFORM erun_status.announce(env);
  END LOOP;
  RETURN NULL;
END $$;

CREATE TRIGGER forget AFTER DELETE ON erun_status.ai_sessions REFERENCING OLD TABLE AS gone
  FOR EACH STATEMENT EXECUTE FUNCTION erun_status.forget_sessions();

-- Whether the policies bind a request: they would not if the role were given BYPASSRLS.
CREATE FUNCTION erun_status.is_isolated() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter('');
BEGIN
  RETURN row_security_active('erun_status.environments') AND row_security_active('erun_status.ai_sessions');
END $$;
