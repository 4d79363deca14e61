-- Each tenant's log of events.
--
-- Transactions commit in any order, so a number that a writer took could appear behind a reader's
-- cursor. Writers therefore take none: events are numbered after they have committed.

-- Gives the tenant's committed events their positions, in order of arrival. A position is at least
-- the time in microseconds, so that none is used again after an older dump is restored.
CREATE FUNCTION erun_status.number_events() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  own CONSTANT text := current_setting('erun_status.tenant');
  base bigint;
  numbered bigint;
BEGIN
  PERFORM FROM erun_status.events WHERE position IS NULL ORDER BY arrival LIMIT 1;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  -- The lock lasts until the commit, so positions become visible in order.
  SELECT greatest(last_position, erun_status.micros(clock_timestamp())) INTO base
  FROM erun_status.tenants WHERE tenant = own FOR UPDATE;
  WITH done AS (
    UPDATE erun_status.events SET position = base + waiting.place
    FROM (SELECT ctid, row_number() OVER (ORDER BY arrival) AS place
          FROM erun_status.events WHERE position IS NULL) AS waiting
    WHERE events.ctid = waiting.ctid AND position IS NULL RETURNING position)
  SELECT max(position) INTO numbered FROM done;
  UPDATE erun_status.tenants SET last_position = numbered WHERE tenant = own AND numbered IS NOT NULL;
END $$;

-- A page's first row has only `position`, `more` and `expired`: where the page ends, whether the log
-- goes on, and whether events after the cursor are gone. Each other row is an event.
CREATE TYPE erun_status.event_row AS (
  position bigint, more boolean, expired boolean, event_id text, environment text, owner text,
  published bytea, state text, silent boolean, session_id text, tool text, event text,
  exit_code bigint, exit_reason text, occurred_at bigint
);

-- Being STABLE, it sees the log and its bounds as of one instant.
CREATE FUNCTION erun_status.page_of_events(
  in_after bigint, in_environment text, in_session_id text, in_is_prefix boolean, in_owner text,
  in_since timestamptz, in_limit integer)
RETURNS SETOF erun_status.event_row LANGUAGE plpgsql STABLE AS $$
DECLARE
  -- So that a filter which matches little cannot make one call long.
  max_examined CONSTANT integer := 50000;
  log erun_status.tenants;
  head erun_status.event_row;
  after bigint;
  page erun_status.event_row[];
BEGIN
  SELECT * INTO log FROM erun_status.tenants WHERE tenant = current_setting('erun_status.tenant');
  head.expired := coalesce(in_after < log.expired_position, false);
  -- No event is numbered before it happens, but for the skew that publish() lets pass.
  after := greatest(in_after, erun_status.micros(in_since - interval '5s'), 0);
  SELECT position INTO head.position FROM erun_status.events WHERE position > after
  ORDER BY position OFFSET max_examined LIMIT 1;
  head.position := coalesce(head.position, log.last_position, 0);
  page := ARRAY(
    SELECT (position, NULL, NULL, event_id, environment, owner, published, state, silent, session_id,
      tool, event, exit_code, exit_reason, erun_status.micros(occurred_at))::erun_status.event_row
    FROM erun_status.events
    WHERE position > after AND position <= head.position AND NOT muted
      AND (in_environment IS NULL OR environment = in_environment)
      AND (in_session_id IS NULL OR session_id = in_session_id
        OR in_is_prefix AND starts_with(session_id, in_session_id))
      AND (in_owner IS NULL OR owner = in_owner)
      AND (in_since IS NULL OR occurred_at >= in_since)
    ORDER BY position LIMIT in_limit + 1);
  IF cardinality(page) > in_limit THEN
    head.position := (page[in_limit]).position;
  END IF;
  head.more := coalesce(head.position < log.last_position, false);
  RETURN NEXT head;
  RETURN QUERY SELECT * FROM unnest(page[:in_limit]);
END $$;

-- Gives the events after a position, or from the first for null. Other nulls filter nothing.
CREATE FUNCTION erun_status.read_events(
  in_tenant text, in_after bigint, in_environment text, in_session_id text, in_is_prefix boolean,
  in_owner text, in_since bigint, in_limit integer)
RETURNS SETOF erun_status.event_row LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
BEGIN
  PERFORM erun_status.number_events();
  RETURN QUERY SELECT * FROM erun_status.page_of_events(
    in_after, in_environment, in_session_id, in_is_prefix, in_owner, erun_status.instant(in_since), in_limit);
END $$;

CREATE FUNCTION erun_status.admit_tenant() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO erun_status.tenants (tenant) VALUES (NEW.tenant) ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;

CREATE TRIGGER admit AFTER INSERT ON erun_status.environments
  FOR EACH ROW EXECUTE FUNCTION erun_status.admit_tenant();

-- Direct reports make their events in triggers, so those of a server that knows only the first
-- migration make them too.

-- Equal for two reports if and only if they give the same state and wait reason.
CREATE FUNCTION erun_status.phase(event text, exit_reason text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN event = 'tool-use' THEN 'turn-start'
    WHEN event = 'exit' AND lower(exit_reason COLLATE "C") = 'oom' THEN 'oom'
    ELSE event
  END
$$;

CREATE FUNCTION erun_status.stamp_report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.changed := erun_status.this_transaction();
  IF erun_status.phase(NEW.event, NEW.exit_reason) IS DISTINCT FROM erun_status.phase(OLD.event, OLD.exit_reason) THEN
    NEW.since := NEW.occurred_at;
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON erun_status.ai_sessions
  FOR EACH ROW EXECUTE FUNCTION erun_status.stamp_report();

CREATE FUNCTION erun_status.log_report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO erun_status.events
    (tenant, environment, owner, occurred_at, session_id, tool, event, exit_code, exit_reason)
  SELECT tenant, name, owner, NEW.occurred_at, NEW.session_id, NEW.tool, NEW.event, NEW.exit_code, NEW.exit_reason
  FROM erun_status.environments WHERE tenant = NEW.tenant AND environment_id = NEW.environment_id;
  RETURN NULL;
END $$;

CREATE TRIGGER log_first AFTER INSERT ON erun_status.ai_sessions
  FOR EACH ROW EXECUTE FUNCTION erun_status.log_report();
CREATE TRIGGER log_change AFTER UPDATE ON erun_status.ai_sessions FOR EACH ROW
  WHEN (erun_status.phase(NEW.event, NEW.exit_reason) <> erun_status.phase(OLD.event, OLD.exit_reason))
  EXECUTE FUNCTION erun_status.log_report();
