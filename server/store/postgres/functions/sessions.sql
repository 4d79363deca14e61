-- AI sessions. A session is either reported directly, into ai_sessions, or published by an edge, into
-- published_sessions. The database only stores them: the server works out what they mean.

-- A session as the server reads it.
CREATE TYPE api.session AS (
  session_id text COLLATE "C", owner text, owner_name text, occurred_at bigint,
  -- The start of the wait or end that a person has marked as seen.
  seen_since bigint,
  -- What an edge published, as a SessionOverview in protobuf; and what it published before an end.
  overview bytea, before_end bytea,
  -- The last direct reports, which apply on top of that, and the time at which their state began.
  previous_event text, tool text, event text, exit_code bigint, exit_reason text, since bigint,
  -- The rest are for a session with no later direct report. It is stale while its edge is silent.
  -- If it is open, which means that it has not ended, it is lost once that edge is replaced.
  edge_id text COLLATE "C", stale boolean, is_open boolean, lost_at bigint
);

-- Returns an environment's sessions. Of several with one id, it returns the newest that is not stale.
CREATE FUNCTION api.sessions_of(env erun_status.environments) RETURNS SETOF api.session
LANGUAGE sql STABLE AS $$
  SELECT DISTINCT ON (session_id) * FROM (
    SELECT session_id, coalesce(owner, env.owner), coalesce(owner_name, env.owner_name),
      api.micros(occurred_at) AS occurred_at, seen_since, overview, NULL::bytea, previous_event, tool, event,
      exit_code, exit_reason, api.micros(since), NULL::text COLLATE "C", false AS stale, NULL::boolean, NULL::bigint
    FROM erun_status.ai_sessions WHERE environment_id = env.environment_id
    UNION ALL
    SELECT session_id, owner, owner_name, api.micros(occurred_at), seen_since, overview, before_end,
      NULL, NULL, NULL, NULL, NULL, NULL, edge_id, silent, ended_at IS NULL, CASE WHEN ended_at IS NULL THEN api.micros(lost_at) END
    -- The LIMIT keeps this a look-up of each session's edge by key, however the query is planned.
    FROM erun_status.published_sessions AS published, LATERAL (
      SELECT owner, owner_name, silent, api.lost_at(edge) AS lost_at FROM erun_status.edges AS edge
      WHERE environment_id = env.environment_id AND edge_id = published.edge_id LIMIT 1) AS its_edge
    WHERE environment_id = env.environment_id
  ) AS both_kinds ORDER BY session_id, stale, occurred_at DESC
$$;

-- Logs an event for a change that the hosted server made to a session.
CREATE FUNCTION api.log_session(env erun_status.environments, s api.session, in_at timestamptz, in_attention_only boolean)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO erun_status.events (
    tenant, environment, occurred_at, muted, attention_only, session_id, owner, owner_name, reported_at,
    seen_since, overview, before_end, previous_event, tool, event, exit_code, exit_reason, since, stale, lost_at)
  VALUES (
    env.tenant, env.name, in_at, true, in_attention_only, s.session_id, s.owner, s.owner_name, s.occurred_at,
    s.seen_since, s.overview, s.before_end, s.previous_event, s.tool, s.event, s.exit_code, s.exit_reason, s.since,
    s.stale, s.lost_at);
END $$;

-- Returns the edges that publish a session. The LIMIT keeps the look-up of each one by key.
CREATE FUNCTION api.publishers_of(in_environment uuid, in_session_id text) RETURNS SETOF erun_status.edges
LANGUAGE sql STABLE AS $$
  SELECT edge.* FROM erun_status.published_sessions AS published, LATERAL (
    SELECT * FROM erun_status.edges WHERE environment_id = in_environment AND edge_id = published.edge_id LIMIT 1) AS edge
  WHERE published.environment_id = in_environment AND session_id = in_session_id
$$;

-- Returns whether some subject publishes a session, and `in_subject` does not. Only an administrator
-- may then change it. A session that no subject publishes belongs to nobody.
CREATE FUNCTION api.belongs_to_another(in_environment uuid, in_session_id text, in_subject text, in_owner text)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((
    SELECT NOT bool_or(api.belongs_to(edge, in_subject, in_owner))
    FROM api.publishers_of(in_environment, in_session_id) AS edge WHERE api.subject_of(edge) IS DISTINCT FROM ''), false);
END $$;

CREATE FUNCTION api.require_owner(env erun_status.environments, in_session_id text, in_subject text, in_is_admin boolean)
RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT in_is_admin AND api.belongs_to_another(env.environment_id, in_session_id, in_subject, in_subject) THEN
    RAISE 'another subject''s edge publishes this AI session: only that subject, or erun:admin, may change it'
      USING ERRCODE = 'ES002';
  END IF;
END $$;

-- Returns no row if there is no such environment. Otherwise the first row is a header, which has only
-- the environment's name, in its first column. The others have the session with this id, or all
-- sessions for a null id. The rows are flat because unpacking a nested session slows each read.
CREATE FUNCTION api.list_sessions(in_tenant text, in_key text, in_session_id text)
RETURNS SETOF api.session LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := api.find_environment(in_tenant, in_key);
  header api.session;
BEGIN
  IF env.name IS NULL THEN
    RETURN;
  END IF;
  PERFORM api.mark_silent_edges(env.environment_id);
  header.session_id := env.name;
  RETURN NEXT header;
  IF in_session_id IS NULL THEN
    RETURN QUERY SELECT * FROM api.sessions_of(env);
  ELSE
    RETURN QUERY SELECT * FROM api.sessions_of(env) WHERE session_id = in_session_id;
  END IF;
END $$;

-- Replaces a session's last report, and returns what was stored, or no row if there is no such
-- environment. Triggers log an event if `in_state_key` differs from that of the report before.
-- The caller must announce the change.
CREATE FUNCTION api.report(
  in_tenant text, in_key text, in_session_id text, in_tool text, in_event text, in_exit_code bigint,
  in_exit_reason text, in_state_key text, in_subject text, in_is_admin boolean)
RETURNS TABLE (environment text, stored_tool text, stored_at bigint, stored_overview bytea) LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := api.find_environment(in_tenant, in_key);
  for_triggers text := set_config('erun_status.quiet', 'on', true)
    || set_config('erun_status.state_key', in_state_key, true);
  published erun_status.published_sessions;
  edge erun_status.edges;
BEGIN
  IF env.name IS NULL THEN
    RETURN;
  END IF;
  SELECT * INTO published FROM erun_status.published_sessions
  WHERE environment_id = env.environment_id AND session_id = in_session_id ORDER BY occurred_at DESC LIMIT 1;
  IF FOUND THEN
    PERFORM api.require_owner(env, in_session_id, in_subject, in_is_admin);
    SELECT * INTO edge FROM erun_status.edges WHERE environment_id = env.environment_id AND edge_id = published.edge_id;
  END IF;
  RETURN QUERY INSERT INTO erun_status.ai_sessions AS last
    (tenant, environment_id, session_id, tool, event, exit_code, exit_reason, occurred_at, overview, owner, owner_name)
  VALUES (env.tenant, env.environment_id, in_session_id, in_tool, in_event, in_exit_code, in_exit_reason,
    clock_timestamp(), published.overview, edge.owner, edge.owner_name)
  ON CONFLICT (tenant, environment_id, session_id) DO UPDATE SET
    tool = coalesce(nullif(in_tool, ''), last.tool), event = in_event, exit_code = in_exit_code,
    exit_reason = in_exit_reason, occurred_at = clock_timestamp(),
    overview = excluded.overview, owner = excluded.owner, owner_name = excluded.owner_name,
    -- If the edge has published the session since the last report, even the same report is a change.
    since = CASE WHEN published.occurred_at > last.occurred_at THEN excluded.occurred_at ELSE last.since END,
    previous_event = CASE WHEN published.occurred_at > last.occurred_at THEN '' ELSE last.previous_event END
  RETURNING env.name, tool, api.micros(occurred_at), overview;
END $$;

-- Marks as seen the wait or end that began at `in_since`, and logs an event if `in_log`. With a null
-- `in_since` it only checks that the caller may. Besides those who may change the session, the person
-- whom its edge names as the owner may, by their subject or by their display name, `in_name`.
CREATE FUNCTION api.mark_seen(
  in_tenant text, in_key text, in_session_id text, in_since bigint, in_log boolean, in_subject text, in_name text,
  in_is_admin boolean, in_may_operate boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := api.find_environment(in_tenant, in_key);
  is_owner CONSTANT boolean := in_subject <> '' AND EXISTS (
    SELECT FROM api.publishers_of(env.environment_id, in_session_id) AS edge
    WHERE api.subject_of(edge) = in_subject OR edge.names_owner AND edge.owner IN (in_subject, in_name));
  marked integer;
BEGIN
  IF NOT is_owner THEN
    PERFORM api.require_owner(env, in_session_id, in_subject, in_is_admin);
    -- A direct report is shown as the environment's owner's, so that person may mark it.
    IF NOT in_may_operate AND NOT (in_subject <> '' AND env.owner = in_subject) THEN
      RAISE 'this AI session belongs to nobody, so marking it needs the erun:operate scope too' USING ERRCODE = 'ES002';
    END IF;
  END IF;
  IF in_since IS NULL THEN
    RETURN;
  END IF;
  PERFORM FROM erun_status.environments WHERE environment_id = env.environment_id FOR NO KEY UPDATE;
  WITH reported AS (
    UPDATE erun_status.ai_sessions SET seen_since = in_since, changed = erun_status.this_transaction()
    WHERE environment_id = env.environment_id AND session_id = in_session_id AND seen_since IS DISTINCT FROM in_since
    RETURNING 1
  ), published AS (
    UPDATE erun_status.published_sessions SET seen_since = in_since, changed = erun_status.this_transaction()
    WHERE environment_id = env.environment_id AND session_id = in_session_id AND seen_since IS DISTINCT FROM in_since
    RETURNING 1)
  SELECT (SELECT count(*) FROM reported) + (SELECT count(*) FROM published) INTO marked;
  -- The event has the session as it is now, which is right even if it has changed since the caller read it.
  IF marked > 0 AND in_log THEN
    PERFORM api.log_session(env, s, now(), in_attention_only => true)
    FROM api.sessions_of(env) AS s WHERE s.session_id = in_session_id;
  END IF;
  PERFORM erun_status.announce(env);
END $$;

-- Returns whether there was such a session, or null if there is no such environment.
CREATE FUNCTION api.delete_session(in_tenant text, in_key text, in_session_id text, in_subject text, in_is_admin boolean)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := api.find_environment(in_tenant, in_key);
  was_reported boolean;
BEGIN
  PERFORM FROM erun_status.environments WHERE environment_id = env.environment_id FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  PERFORM api.require_owner(env, in_session_id, in_subject, in_is_admin);
  DELETE FROM erun_status.ai_sessions WHERE environment_id = env.environment_id AND session_id = in_session_id;
  was_reported := FOUND;
  DELETE FROM erun_status.published_sessions
  WHERE environment_id = env.environment_id AND session_id = in_session_id;
  RETURN was_reported OR FOUND;
END $$;
