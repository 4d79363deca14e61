-- Receiving publications, and noticing when they stop. The protocol is that of the RPC Publish.
-- Whatever changes an environment's edges or deletes its sessions locks its row first.

-- What an environment's edges amount to. No row if it has none. The status that is
-- served is the newest that is neither silent nor unknown, else the newest of a live edge, else of any.
CREATE FUNCTION erun_status.summary(in_environment uuid)
RETURNS TABLE (state text, heard_at timestamptz, silent_since timestamptz,
  observed_at timestamptz, skew interval, overview bytea, status bytea)
LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN silent THEN 'unknown' ELSE state END, max(heard_at) OVER (),
    CASE WHEN silent THEN max(silent_at) OVER () END, observed_at, skew, overview, status
  FROM erun_status.edges WHERE environment_id = in_environment
  ORDER BY silent, NOT silent AND state = 'unknown', observed_at DESC LIMIT 1
$$;

-- An owner that an edge names outranks a token's subject. Then it is the oldest live edge's.
CREATE FUNCTION erun_status.owner_of(in_environment uuid) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((
    SELECT owner FROM erun_status.edges WHERE environment_id = in_environment
    ORDER BY names_owner DESC, owner = '', CASE WHEN silent THEN silent_at END DESC NULLS FIRST, joined_at
    LIMIT 1), '');
END $$;

-- Brings a locked environment into line with its edges, and with `in_log` makes an event of what its
-- events have yet to say. `in_renew` says that an edge fell silent or came back.
CREATE FUNCTION erun_status.settle(env erun_status.environments, in_renew boolean, in_log boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  new_owner CONSTANT text := erun_status.owner_of(env.environment_id);
  seen record;
BEGIN
  SELECT state, silent_since, silent_since IS NOT NULL AS silent INTO seen
  FROM erun_status.summary(env.environment_id);
  IF in_log AND (seen.state, seen.silent) <> (env.logged_state, env.logged_silent) THEN
    INSERT INTO erun_status.events (tenant, environment, owner, occurred_at, state, silent)
    VALUES (env.tenant, env.name, new_owner, coalesce(seen.silent_since, now()), seen.state, seen.silent);
    env.logged_state := seen.state;
    env.logged_silent := seen.silent;
  END IF;
  UPDATE erun_status.environments SET
    owner = new_owner, logged_state = env.logged_state, logged_silent = env.logged_silent,
    changed = erun_status.this_transaction(),
    renewed = CASE WHEN in_renew OR owner <> new_owner THEN erun_status.this_transaction() ELSE renewed END
  WHERE tenant = env.tenant AND environment_id = env.environment_id;
END $$;

-- Marks an environment's overdue edges silent. Reads call it as well as the sweep, so that nothing
-- overdue is shown as live, and any silence that was shown has its event.
CREATE FUNCTION erun_status.notice_silence(in_environment uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments;
BEGIN
  PERFORM FROM erun_status.edges WHERE environment_id = in_environment AND NOT silent AND silent_at <= now();
  IF NOT FOUND THEN
    RETURN;
  END IF;
  SELECT * INTO env FROM erun_status.environments WHERE environment_id = in_environment FOR NO KEY UPDATE;
  UPDATE erun_status.edges SET silent = true
  WHERE environment_id = in_environment AND NOT silent AND silent_at <= now();
  IF FOUND THEN
    PERFORM erun_status.settle(env, true, true);
    PERFORM erun_status.announce(env);
  END IF;
END $$;

-- The same for the whole tenant, or as much of it as one statement has time for.
CREATE FUNCTION erun_status.notice_all_silence() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM erun_status.notice_silence(environment_id) FROM (
    SELECT DISTINCT environment_id FROM erun_status.edges WHERE NOT silent AND silent_at <= now()
    ORDER BY environment_id LIMIT 1000) AS overdue;
END $$;

-- A publication as the server passes it on, in JSON. Times are by the edge's clock.
CREATE TYPE erun_status.sent_session AS (session_id text, occurred_at bigint, ended boolean, overview bytea);
CREATE TYPE erun_status.sent_event AS (
  event_id text, occurred_at bigint, session_id text, state text, published bytea
);
CREATE TYPE erun_status.publication AS (
  environment text, type text, edge_id text, id text, after text, sent_at bigint, owner text,
  names_owner boolean, reset boolean, more boolean, leaving boolean, state text, observed_at bigint,
  overview bytea, status bytea, sessions erun_status.sent_session[], removed text[],
  events erun_status.sent_event[], events_cursor text, more_events boolean
);

-- Adds an edge to a locked environment. Past the limit it evicts the longest silent, or refuses.
CREATE FUNCTION erun_status.admit_edge(env erun_status.environments, in_edge_id text)
RETURNS erun_status.edges LANGUAGE plpgsql AS $$
DECLARE
  max_edges CONSTANT integer := 32;
  edge erun_status.edges;
BEGIN
  IF (SELECT count(*) FROM erun_status.edges WHERE environment_id = env.environment_id) >= max_edges THEN
    DELETE FROM erun_status.edges WHERE environment_id = env.environment_id AND edge_id = (
      SELECT edge_id FROM erun_status.edges WHERE environment_id = env.environment_id AND silent
      ORDER BY silent_at LIMIT 1);
    IF NOT FOUND THEN
      RAISE 'the environment has % edges, which is the limit, and none is silent', max_edges
        USING ERRCODE = 'ES001';
    END IF;
  END IF;
  INSERT INTO erun_status.edges (tenant, environment_id, edge_id)
  VALUES (env.tenant, env.environment_id, in_edge_id) RETURNING * INTO edge;
  RETURN edge;
END $$;

-- `edge` is as it was before the publication, but for its `resets` and `skew`.
CREATE FUNCTION erun_status.apply_sessions(edge erun_status.edges, sent erun_status.publication)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  -- Twice what an edge holds, since the old ones stay until a reset is whole.
  max_sessions CONSTANT integer := 20000;
  gone text;
  added integer;
BEGIN
  FOREACH gone IN ARRAY sent.removed LOOP
    DELETE FROM erun_status.published_sessions
    WHERE environment_id = edge.environment_id AND session_id = gone AND edge_id = edge.edge_id;
  END LOOP;
  WITH written AS (
    INSERT INTO erun_status.published_sessions
      (tenant, environment_id, session_id, edge_id, resets, occurred_at, ended_at, overview)
    SELECT edge.tenant, edge.environment_id, session_id, edge.edge_id, edge.resets, at,
      CASE WHEN ended THEN at END, overview
    FROM unnest(sent.sessions), least(erun_status.instant(occurred_at) + edge.skew, now()) AS at
    ON CONFLICT (tenant, environment_id, session_id, edge_id) DO UPDATE SET
      resets = excluded.resets, occurred_at = excluded.occurred_at, ended_at = excluded.ended_at,
      overview = excluded.overview, changed = excluded.changed
    RETURNING xmax = 0 AS is_new)
  SELECT count(*) FILTER (WHERE is_new) INTO added FROM written;
  IF (sent.reset OR edge.more) AND (NOT sent.more OR edge.session_count + added > max_sessions) THEN
    DELETE FROM erun_status.published_sessions
    WHERE environment_id = edge.environment_id AND edge_id = edge.edge_id AND resets <> edge.resets;
  END IF;
  UPDATE erun_status.edges SET session_count = session_count + added
  WHERE environment_id = edge.environment_id AND edge_id = edge.edge_id AND added > 0
  RETURNING session_count INTO added;
  IF added > max_sessions THEN
    RAISE 'the edge would have % AI sessions in the environment, and the limit is %', added, max_sessions
      USING ERRCODE = 'ES001';
  END IF;
END $$;

-- Logs the events that are new, and gives `env` with what they say of its state. An edge's event of
-- the state is muted if that is logged already, or if another edge may be the one that speaks.
CREATE FUNCTION erun_status.apply_events(
  env erun_status.environments, edge erun_status.edges, sent erun_status.publication, in_keep interval)
RETURNS erun_status.environments LANGUAGE plpgsql AS $$
DECLARE
  new_owner CONSTANT text := erun_status.owner_of(env.environment_id);
  has_rival CONSTANT boolean := EXISTS (
    SELECT FROM erun_status.edges
    WHERE environment_id = env.environment_id AND edge_id <> edge.edge_id AND NOT silent AND state <> 'unknown');
  one erun_status.sent_event;
  at timestamptz;
  mute boolean;
BEGIN
  FOREACH one IN ARRAY sent.events LOOP
    at := least(erun_status.instant(one.occurred_at) + edge.skew, now() + interval '5s');
    -- It may have been here before, and expired.
    CONTINUE WHEN at < now() - in_keep;
    mute := one.state IS NOT NULL AND (has_rival OR (one.state, false) = (env.logged_state, env.logged_silent));
    INSERT INTO erun_status.events (tenant, environment, event_id, muted, occurred_at, owner, session_id, published)
    VALUES (env.tenant, env.name, one.event_id, mute, at, new_owner, one.session_id, one.published)
    ON CONFLICT DO NOTHING;
    IF FOUND AND one.state IS NOT NULL AND NOT mute THEN
      env.logged_state := one.state;
      env.logged_silent := false;
    END IF;
  END LOOP;
  RETURN env;
END $$;

-- Gives the last publication applied, which is this one unless it is refused, and whether anything
-- changed that the caller must announce.
CREATE FUNCTION erun_status.publish(
  in_tenant text, in_publication jsonb, in_silent_after interval, in_keep_events interval,
  OUT last_id text, OUT last_cursor text, OUT must_announce boolean)
LANGUAGE plpgsql AS $$
DECLARE
  sent CONSTANT erun_status.publication := jsonb_populate_record(NULL::erun_status.publication, in_publication);
  env erun_status.environments := erun_status.find_environment(in_tenant, sent.environment);
  edge erun_status.edges;
  is_new boolean;
  is_silent boolean;
BEGIN
  must_announce := false;
  -- A live edge's heartbeat. To lose one in a crash costs nothing, so it waits for no disk.
  UPDATE erun_status.edges SET heard_at = now(), silent_at = now() + in_silent_after
  WHERE environment_id = env.environment_id AND edge_id = sent.edge_id AND publication_id = sent.id
    AND NOT silent AND (owner, names_owner) = (sent.owner, sent.names_owner)
  RETURNING publication_id, events_cursor INTO last_id, last_cursor;
  IF FOUND THEN
    PERFORM set_config('synchronous_commit', 'off', true);
    RETURN;
  END IF;

  PERFORM set_config('erun_status.quiet', 'on', true);
  IF env.name IS NULL AND sent.reset AND sent.after = '' THEN
    INSERT INTO erun_status.environments (tenant, name, type, kubernetes_context, context_id, runtime_version)
    VALUES (in_tenant, sent.environment, sent.type, '', '', '') ON CONFLICT DO NOTHING;
  END IF;
  SELECT * INTO env FROM erun_status.environments WHERE name = sent.environment FOR NO KEY UPDATE;
  SELECT * INTO edge FROM erun_status.edges WHERE environment_id = env.environment_id AND edge_id = sent.edge_id;
  IF NOT FOUND AND env.name IS NOT NULL AND sent.reset AND sent.after = '' THEN
    edge := erun_status.admit_edge(env, sent.edge_id);
  END IF;
  last_id := coalesce(edge.publication_id, '');
  last_cursor := coalesce(edge.events_cursor, '');
  IF edge.edge_id IS NULL OR last_id NOT IN (sent.id, sent.after) THEN
    RETURN;
  END IF;

  is_new := last_id <> sent.id;
  IF is_new THEN
    edge.resets := edge.resets + sent.reset::integer;
    edge.skew := now() - erun_status.instant(sent.sent_at);
    -- A small difference may be the time in transit.
    IF edge.skew BETWEEN interval '-5s' AND interval '5s' THEN
      edge.skew := '0';
    END IF;
    PERFORM erun_status.apply_sessions(edge, sent);
    UPDATE erun_status.edges SET
      publication_id = sent.id, more = sent.more, leaving = sent.leaving, resets = edge.resets,
      skew = edge.skew, events_cursor = coalesce(nullif(sent.events_cursor, ''), events_cursor),
      state = coalesce(sent.state, state), overview = coalesce(sent.overview, overview),
      status = coalesce(sent.status, status),
      observed_at = coalesce(
        now() - (erun_status.instant(sent.sent_at) - erun_status.instant(sent.observed_at)), observed_at)
    WHERE environment_id = env.environment_id AND edge_id = sent.edge_id
    RETURNING publication_id, events_cursor, more, leaving INTO last_id, last_cursor, edge.more, edge.leaving;
  END IF;

  -- An edge that was silent stays so until all that it has to correct is here.
  is_silent := edge.leaving OR (edge.silent AND edge.more);
  UPDATE erun_status.edges SET
    heard_at = now(), owner = sent.owner, names_owner = sent.names_owner, silent = is_silent,
    silent_at = CASE WHEN is_silent THEN least(silent_at, now()) ELSE now() + in_silent_after END
  WHERE environment_id = env.environment_id AND edge_id = sent.edge_id;
  IF is_new AND cardinality(sent.events) > 0 THEN
    env := erun_status.apply_events(env, edge, sent, in_keep_events);
  END IF;
  PERFORM erun_status.settle(env, is_silent <> edge.silent, edge.leaving OR NOT (edge.more OR sent.more_events));
  -- So that no reader has a whole backlog to number.
  IF sent.more_events THEN
    PERFORM erun_status.number_events();
  END IF;
  must_announce := true;
END $$;

-- Gives no row if there is no such environment, and nulls from silent_since on if it has no edge.
CREATE FUNCTION erun_status.read_status(in_tenant text, in_key text)
RETURNS TABLE (environment text, type text, silent_since bigint, heard_at bigint, age bigint, skew bigint, status bytea)
LANGUAGE plpgsql AS $$
DECLARE
  env erun_status.environments := erun_status.find_environment(in_tenant, in_key);
BEGIN
  PERFORM erun_status.notice_silence(env.environment_id);
  RETURN QUERY SELECT env.name, env.type, erun_status.micros(s.silent_since),
    erun_status.micros(s.heard_at), erun_status.micros(now()) - erun_status.micros(s.observed_at),
    (date_part('epoch', s.skew) * 1e6)::bigint, s.status
  FROM (SELECT) AS one LEFT JOIN erun_status.summary(env.environment_id) AS s ON true
  WHERE env.name IS NOT NULL;
END $$;
