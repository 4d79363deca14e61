-- Reading sessions of both kinds, whole or as what has changed.

-- A transaction that sends a NOTIFY commits alone in the whole cluster. So a busy writer sets
-- `erun_status.quiet`, and afterwards announces many writes at once.
CREATE OR REPLACE FUNCTION erun_status.announce(env erun_status.environments) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('erun_status.quiet', true) IS DISTINCT FROM 'on' THEN
    PERFORM pg_notify('erun_status', env.name || ' ' || env.tenant);
  END IF;
END $$;

CREATE FUNCTION erun_status.report_quietly(
  in_tenant text, in_key text, in_session_id text, in_tool text, in_event text, in_exit_code bigint,
  in_exit_reason text)
RETURNS SETOF erun_status.session_row LANGUAGE plpgsql AS $$
DECLARE
  quiet text := set_config('erun_status.quiet', 'on', true);
BEGIN
  RETURN QUERY SELECT * FROM erun_status.report(
    in_tenant, in_key, in_session_id, in_tool, in_event, in_exit_code, in_exit_reason);
END $$;

-- A session that was reported has `tool` to `since`, and one that was published has `overview`.
CREATE TYPE erun_status.stored_session AS (
  session_id text COLLATE "C", tool text, event text, exit_code bigint, exit_reason text,
  occurred_at bigint, since bigint, overview bytea, stale boolean
);

-- An environment's sessions. Where several have one id, it is the newest that is not stale.
CREATE FUNCTION erun_status.sessions_of(in_environment uuid) RETURNS SETOF erun_status.stored_session
LANGUAGE sql STABLE AS $$
  SELECT DISTINCT ON (session_id) * FROM (
    SELECT session_id, tool, event, exit_code, exit_reason, erun_status.micros(occurred_at) AS occurred_at,
      erun_status.micros(since), NULL::bytea, false AS stale
    FROM erun_status.ai_sessions WHERE environment_id = in_environment
    UNION ALL
    SELECT session_id, NULL, NULL, NULL, NULL, erun_status.micros(occurred_at), NULL, overview,
      edge_id = ANY (ARRAY(SELECT edge_id FROM erun_status.edges WHERE environment_id = in_environment AND silent))
    FROM erun_status.published_sessions WHERE environment_id = in_environment
  ) AS both_kinds ORDER BY session_id, stale, occurred_at DESC
$$;

-- Gives no row if there is no such environment. Else the first has only `environment` and `owner`,
-- and the others are one session, or all for a null id.
CREATE FUNCTION erun_status.list_sessions(in_tenant text, in_key text, in_session_id text)
RETURNS TABLE (environment text, owner text, session erun_status.stored_session) LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := erun_status.find_environment(in_tenant, in_key);
BEGIN
  IF env.name IS NULL THEN
    RETURN;
  END IF;
  PERFORM erun_status.notice_silence(env.environment_id);
  environment := env.name;
  owner := env.owner;
  RETURN NEXT;
  IF in_session_id IS NULL THEN
    RETURN QUERY SELECT NULL, NULL, s FROM erun_status.sessions_of(env.environment_id) AS s;
  ELSE
    RETURN QUERY SELECT NULL, NULL, s FROM erun_status.sessions_of(env.environment_id) AS s
    WHERE s.session_id = in_session_id;
  END IF;
END $$;

-- Gives whether there was such a session, or null if there is no such environment.
CREATE FUNCTION erun_status.delete_session(in_tenant text, in_key text, in_session_id text)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := erun_status.find_environment(in_tenant, in_key);
  was_reported boolean;
BEGIN
  PERFORM FROM erun_status.environments WHERE environment_id = env.environment_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  DELETE FROM erun_status.ai_sessions WHERE environment_id = env.environment_id AND session_id = in_session_id;
  was_reported := FOUND;
  DELETE FROM erun_status.published_sessions
  WHERE environment_id = env.environment_id AND session_id = in_session_id;
  RETURN was_reported OR FOUND;
END $$;

-- These keep the watchers and the counts right whoever deletes, an operator included.
CREATE FUNCTION erun_status.note_removed_sessions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO erun_status.removals (tenant, environment_id, session_id)
  SELECT tenant, environment_id, session_id FROM gone WHERE EXISTS (
    SELECT FROM erun_status.environments WHERE tenant = gone.tenant AND environment_id = gone.environment_id OFFSET 0);
  RETURN NULL;
END $$;

CREATE TRIGGER note_removed AFTER DELETE ON erun_status.ai_sessions REFERENCING OLD TABLE AS gone
  FOR EACH STATEMENT EXECUTE FUNCTION erun_status.note_removed_sessions();
CREATE TRIGGER note_removed AFTER DELETE ON erun_status.published_sessions REFERENCING OLD TABLE AS gone
  FOR EACH STATEMENT EXECUTE FUNCTION erun_status.note_removed_sessions();

-- As before, but by key: a join that was planned for a small tenant would scan a large one.
CREATE OR REPLACE FUNCTION erun_status.forget_sessions() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  lost record;
  env erun_status.environments;
BEGIN
  FOR lost IN SELECT environment_id, count(*) AS sessions FROM gone GROUP BY 1 LOOP
    UPDATE erun_status.environments SET session_count = session_count - lost.sessions
    WHERE environment_id = lost.environment_id RETURNING * INTO env;
    IF FOUND THEN
      PERFORM erun_status.announce(env);
    END IF;
  END LOOP;
  RETURN NULL;
END $$;

CREATE FUNCTION erun_status.forget_published_sessions() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  lost record;
BEGIN
  FOR lost IN SELECT tenant, environment_id, edge_id, count(*) AS sessions FROM gone GROUP BY 1, 2, 3 LOOP
    UPDATE erun_status.edges SET session_count = session_count - lost.sessions
    WHERE tenant = lost.tenant AND environment_id = lost.environment_id AND edge_id = lost.edge_id;
    PERFORM erun_status.announce(env) FROM erun_status.environments AS env
    WHERE tenant = lost.tenant AND environment_id = lost.environment_id;
  END LOOP;
  RETURN NULL;
END $$;

CREATE TRIGGER forget AFTER DELETE ON erun_status.published_sessions REFERENCING OLD TABLE AS gone
  FOR EACH STATEMENT EXECUTE FUNCTION erun_status.forget_published_sessions();

CREATE FUNCTION erun_status.note_removed_environment() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO erun_status.removals (tenant, environment_id, environment) VALUES (OLD.tenant, OLD.environment_id, OLD.name);
  RETURN NULL;
END $$;

CREATE TRIGGER note_removed AFTER DELETE ON erun_status.environments
  FOR EACH ROW EXECUTE FUNCTION erun_status.note_removed_environment();

CREATE FUNCTION erun_status.note_removed_edge() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM erun_status.settle(env, false, false) FROM erun_status.environments AS env
  WHERE tenant = OLD.tenant AND environment_id = OLD.environment_id;
  RETURN NULL;
END $$;

CREATE TRIGGER note_removed AFTER DELETE ON erun_status.edges
  FOR EACH ROW EXECUTE FUNCTION erun_status.note_removed_edge();

-- What a read of changes saw. The next one reads the rows of the transactions that its snapshot did not.
CREATE TYPE erun_status.mark AS (
  -- Differs after a restart or a restore, when transactions' numbers may mean something else.
  era text,
  taken_at timestamptz,
  snapshot pg_snapshot
);

-- `kind` says what a row is. They come in this order:
--   reset, mark  the first; `environment` is the mark to pass next time. A reset voids earlier reads
--   gone         an environment that was deleted
--   renewed      an environment, all of whose sessions follow
--   environment  an environment, whose sessions stay
--   session      a session
--   removed      a session that was deleted
CREATE TYPE erun_status.change AS (
  kind text, environment text COLLATE "C", session erun_status.stored_session, type text, owner text,
  heard_at bigint, silent_since bigint, age bigint, overview bytea
);

CREATE TYPE erun_status.session_key AS (environment_id uuid, session_id text COLLATE "C");

-- Being STABLE, it sees one instant: that of the mark that it gives.
CREATE FUNCTION erun_status.changes_since(last erun_status.mark, in_every_environment boolean)
RETURNS SETOF erun_status.change LANGUAGE plpgsql STABLE AS $$
DECLARE
  this CONSTANT erun_status.mark := (
    concat_ws(' ', erun_status.micros(pg_postmaster_start_time()), pg_relation_filepath('erun_status.environments')),
    now(), pg_current_snapshot());
  horizon CONSTANT bigint := pg_snapshot_xmax(this.snapshot)::text;
  own CONSTANT bigint := pg_current_xact_id_if_assigned()::text;
  -- Removals are kept for ten minutes.
  is_reset CONSTANT boolean := last.era IS DISTINCT FROM this.era
    OR last.taken_at NOT BETWEEN now() - interval '5 minutes' AND now();
  -- The transactions that are new: those in progress at the last mark, and those begun since.
  unseen int8range[] := '{}';
  low bigint;
  high bigint;
  envs erun_status.environments[] := '{}';
  gone text[] := '{}';
  keys erun_status.session_key[] := '{}';
  plain erun_status.change;
BEGIN
  plain.kind := CASE WHEN is_reset THEN 'reset' ELSE 'mark' END;
  plain.environment := this;
  RETURN NEXT plain;
  IF NOT is_reset THEN
    unseen := ARRAY(SELECT int8range(id::text::bigint, id::text::bigint, '[]') FROM pg_snapshot_xip(last.snapshot) AS id)
      || int8range(least(pg_snapshot_xmax(last.snapshot)::text::bigint, horizon), horizon);
    -- This one may just have marked edges silent, and their sessions must turn stale with them.
    IF own >= horizon THEN
      unseen := unseen || int8range(own, own, '[]');
    END IF;
  END IF;
  -- Each ORDER BY holds its query to the index on `changed`, however small the table was when planned.
  FOR low, high IN SELECT lower(span), upper(span) FROM unnest(unseen) AS span WHERE NOT isempty(span) LOOP
    envs := envs || ARRAY(
      SELECT e FROM erun_status.environments AS e WHERE changed >= low AND changed < high ORDER BY changed);
    gone := gone || ARRAY(
      SELECT environment FROM erun_status.removals WHERE changed >= low AND changed < high AND session_id IS NULL);
    keys := keys || ARRAY(
      SELECT (environment_id, session_id)::erun_status.session_key FROM erun_status.ai_sessions
      WHERE changed >= low AND changed < high ORDER BY changed
    ) || ARRAY(
      SELECT (environment_id, session_id)::erun_status.session_key FROM erun_status.published_sessions
      WHERE changed >= low AND changed < high AND changed > 0 ORDER BY changed
    ) || ARRAY(
      SELECT (environment_id, session_id)::erun_status.session_key FROM erun_status.removals
      WHERE changed >= low AND changed < high AND session_id IS NOT NULL);
  END LOOP;
  IF is_reset OR in_every_environment THEN
    envs := ARRAY(SELECT e FROM erun_status.environments AS e);
  END IF;

  -- One that was deleted and made again is gone first, and then renewed.
  FOREACH plain.environment IN ARRAY gone LOOP
    plain.kind := 'gone';
    RETURN NEXT plain;
  END LOOP;
  IF cardinality(envs) > 0 THEN
    RETURN QUERY SELECT CASE WHEN is_reset OR renewed <@ ANY (unseen) THEN 'renewed' ELSE 'environment' END,
      name, NULL::erun_status.stored_session, type, owner, erun_status.micros(heard_at),
      erun_status.micros(silent_since), erun_status.micros(now()) - erun_status.micros(observed_at), overview
    FROM unnest(envs) LEFT JOIN erun_status.summary(environment_id) ON true;
    RETURN QUERY SELECT 'session', name, s, NULL, owner, NULL::bigint, NULL::bigint, NULL::bigint, NULL::bytea
    FROM unnest(envs), erun_status.sessions_of(environment_id) AS s WHERE is_reset OR renewed <@ ANY (unseen);
  END IF;
  -- LIMIT keeps each look-up by key.
  RETURN QUERY SELECT CASE WHEN one.s IS NULL THEN 'removed' ELSE 'session' END, env.name,
    coalesce(one.s, (key.session_id, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)::erun_status.stored_session),
    NULL, env.owner, NULL::bigint, NULL::bigint, NULL::bigint, NULL::bytea
  FROM unnest(keys) AS key
  JOIN LATERAL (
    SELECT name, owner FROM erun_status.environments WHERE environment_id = key.environment_id LIMIT 1
  ) AS env ON true
  LEFT JOIN LATERAL (
    SELECT s FROM erun_status.sessions_of(key.environment_id) AS s WHERE s.session_id = key.session_id LIMIT 1
  ) AS one ON true;
END $$;

-- Gives what has changed in a tenant since a mark, or everything for null. A heartbeat is no change,
-- so a caller that wants to know when each environment was last heard asks for every one.
CREATE FUNCTION erun_status.read_changes(in_tenant text, in_mark text, in_every_environment boolean)
RETURNS SETOF erun_status.change LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
BEGIN
  IF in_every_environment THEN
    PERFORM erun_status.notice_all_silence();
  END IF;
  RETURN QUERY SELECT * FROM erun_status.changes_since(in_mark::erun_status.mark, in_every_environment);
END $$;
