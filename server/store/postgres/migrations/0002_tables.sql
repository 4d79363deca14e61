-- The tables of events and of the uplink.

-- In the order that requests take them, so that this cannot deadlock with one.
LOCK TABLE erun_status.environments, erun_status.ai_sessions;

-- A column named `changed` holds the transaction that last wrote its row. That is how a watch
-- finds what is new, with no counter for writers to queue on.
CREATE FUNCTION erun_status.this_transaction() RETURNS bigint LANGUAGE sql
AS $$ SELECT pg_current_xact_id()::text::bigint $$;

-- Times pass to and from the server as microseconds since 1970.
CREATE FUNCTION erun_status.micros(instant timestamptz) RETURNS bigint LANGUAGE sql STABLE
AS $$ SELECT (date_part('epoch', instant) * 1e6)::bigint $$;

CREATE FUNCTION erun_status.instant(micros bigint) RETURNS timestamptz LANGUAGE sql STABLE
AS $$ SELECT timestamptz 'epoch' + micros * interval '1 microsecond' $$;

CREATE TABLE erun_status.tenants (
  tenant text COLLATE "C" PRIMARY KEY,
  -- The positions of its newest event, and of the newest that has expired.
  last_position bigint NOT NULL DEFAULT 0,
  expired_position bigint NOT NULL DEFAULT 0,
  sweep_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);

ALTER TABLE erun_status.environments
  ADD owner text NOT NULL DEFAULT '',
  -- What its events last said of it.
  ADD logged_state text NOT NULL DEFAULT 'unknown',
  ADD logged_silent boolean NOT NULL DEFAULT false,
  ADD changed bigint,
  -- The last transaction that changed how all its sessions read.
  ADD renewed bigint;
ALTER TABLE erun_status.environments
  ALTER changed SET DEFAULT erun_status.this_transaction(),
  ALTER renewed SET DEFAULT erun_status.this_transaction();
CREATE INDEX environments_changed ON erun_status.environments (tenant, changed) WHERE changed IS NOT NULL;
-- A plan that was made while tenants were small takes any index that begins with the tenant for as
-- good as another, and of equals the newest. This one keeps a look-up by id from scanning by name.
CREATE INDEX environments_by_id ON erun_status.environments (environment_id);

-- `since` is null while a state lasts that began before it was kept.
ALTER TABLE erun_status.ai_sessions ADD since timestamptz, ADD changed bigint;
CREATE INDEX ai_sessions_changed ON erun_status.ai_sessions (tenant, changed) WHERE changed IS NOT NULL;

-- One edge's word on one environment. A heartbeat changes no index, and copies no message.
CREATE TABLE erun_status.edges (
  tenant text COLLATE "C" NOT NULL,
  environment_id uuid NOT NULL,
  edge_id text COLLATE "C" NOT NULL,
  joined_at timestamptz NOT NULL DEFAULT now(),
  -- The last publication that was applied, and what it said of itself.
  publication_id text NOT NULL DEFAULT '',
  more boolean NOT NULL DEFAULT false,
  leaving boolean NOT NULL DEFAULT false,
  events_cursor text NOT NULL DEFAULT '',
  resets integer NOT NULL DEFAULT 0,
  session_count integer NOT NULL DEFAULT 0,
  owner text NOT NULL DEFAULT '',
  names_owner boolean NOT NULL DEFAULT false,
  heard_at timestamptz NOT NULL DEFAULT now(),
  -- When it falls silent, or fell. Readers go by `silent`, which notice_silence() sets.
  silent_at timestamptz NOT NULL DEFAULT now(),
  silent boolean NOT NULL DEFAULT true,
  -- How far its clock was behind the database's.
  skew interval NOT NULL DEFAULT '0',
  -- An EnvironmentStatus, and apart from it its EnvironmentOverview, as protobuf.
  state text NOT NULL DEFAULT 'unknown',
  observed_at timestamptz NOT NULL DEFAULT now(),
  overview bytea,
  status bytea,
  PRIMARY KEY (tenant, environment_id, edge_id),
  FOREIGN KEY (tenant, environment_id) REFERENCES erun_status.environments ON DELETE CASCADE
) WITH (fillfactor = 70, toast_tuple_target = 512);

CREATE TABLE erun_status.published_sessions (
  tenant text COLLATE "C" NOT NULL,
  environment_id uuid NOT NULL,
  session_id text COLLATE "C" NOT NULL,
  edge_id text COLLATE "C" NOT NULL,
  -- The edge's count of resets when it last sent this.
  resets integer NOT NULL,
  occurred_at timestamptz NOT NULL,
  ended_at timestamptz,
  changed bigint NOT NULL DEFAULT erun_status.this_transaction(),
  -- A SessionOverview, as protobuf, so that a new field needs no migration.
  overview bytea NOT NULL,
  PRIMARY KEY (tenant, environment_id, session_id, edge_id),
  FOREIGN KEY (tenant, environment_id, edge_id) REFERENCES erun_status.edges ON DELETE CASCADE
);
CREATE INDEX published_sessions_changed ON erun_status.published_sessions (tenant, changed)
  WHERE changed > 0;
CREATE INDEX published_sessions_ended ON erun_status.published_sessions (tenant, environment_id, ended_at)
  WHERE ended_at IS NOT NULL;

-- What was deleted in the last minutes: an environment, by name, or a session.
CREATE TABLE erun_status.removals (
  tenant text COLLATE "C" NOT NULL,
  environment_id uuid NOT NULL,
  environment text COLLATE "C",
  session_id text COLLATE "C",
  changed bigint NOT NULL DEFAULT erun_status.this_transaction(),
  removed_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX removals_changed ON erun_status.removals (tenant, changed);

-- Events name their environment, and outlive it.
CREATE TABLE erun_status.events (
  tenant text COLLATE "C" NOT NULL,
  environment text COLLATE "C" NOT NULL,
  event_id text COLLATE "C" NOT NULL DEFAULT gen_random_uuid(),
  arrival bigint GENERATED ALWAYS AS IDENTITY,
  -- Its place in the tenant's log: null until number_events() sees that it has committed.
  position bigint,
  -- Never served. It is kept so that it is known if it is sent again.
  muted boolean NOT NULL DEFAULT false,
  occurred_at timestamptz NOT NULL,
  owner text NOT NULL,
  session_id text COLLATE "C",
  -- An edge's Event, as protobuf;
  published bytea,
  -- or a direct report;
  tool text,
  event text,
  exit_code bigint,
  exit_reason text,
  -- or a change of the environment that was seen here.
  state text,
  silent boolean,
  PRIMARY KEY (tenant, environment, event_id)
);
CREATE INDEX events_unnumbered ON erun_status.events (tenant, arrival) WHERE position IS NULL;
CREATE INDEX events_by_position ON erun_status.events (tenant, position) WHERE position IS NOT NULL;

-- The owner is bound by the policies too, so this is done while they are lifted.
ALTER TABLE erun_status.environments NO FORCE ROW LEVEL SECURITY;
INSERT INTO erun_status.tenants (tenant) SELECT DISTINCT tenant FROM erun_status.environments;

-- Row-level security would let a DELETE by hand succeed, and remove nothing.
CREATE FUNCTION erun_status.refuse_blind_delete() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF row_security_active(TG_RELID) AND coalesce(current_setting('erun_status.tenant', true), '') = ''
    AND NOT (current_setting('erun_status.maintenance', true) IS NOT DISTINCT FROM 'on'
      AND pg_has_role('pg_database_owner', 'USAGE'))
    AND pg_trigger_depth() = 1
  THEN
    RAISE 'row-level security hides every row: as the database''s owner, SET erun_status.maintenance = on';
  END IF;
  RETURN NULL;
END $$;

-- Every table has a tenant's policy. The database's owner can lift it, for backups and clean-up.
DO $$
DECLARE
  old_tables CONSTANT text[] := '{environments,ai_sessions}';
  name text;
BEGIN
  FOREACH name IN ARRAY old_tables || '{tenants,edges,published_sessions,removals,events}' LOOP
    EXECUTE format($sql$
      ALTER TABLE erun_status.%1$I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY maintenance ON erun_status.%1$I TO pg_database_owner
        USING (current_setting('erun_status.maintenance', true) = 'on');
      CREATE TRIGGER refuse_blind_delete BEFORE DELETE ON erun_status.%1$I
        EXECUTE FUNCTION erun_status.refuse_blind_delete()$sql$, name);
    CONTINUE WHEN name = ANY (old_tables);
    EXECUTE format($sql$
      CREATE POLICY own_tenant ON erun_status.%1$I
        USING (tenant = current_setting('erun_status.tenant', true));
      GRANT SELECT, INSERT, UPDATE, DELETE ON erun_status.%1$I TO erun_status_tenant$sql$, name);
  END LOOP;
END $$;

-- For due_tenants() alone, which learns the tenants' names and nothing else.
CREATE POLICY sweeping ON erun_status.tenants USING (current_setting('erun_status.sweeping', true) = 'on');

GRANT UPDATE (owner, logged_state, logged_silent, changed, renewed) ON erun_status.environments
  TO erun_status_tenant;
GRANT SELECT ON erun_status.additions TO erun_status_tenant;

CREATE OR REPLACE FUNCTION erun_status.is_isolated() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter('');
BEGIN
  RETURN (
    SELECT bool_and(row_security_active('erun_status.' || name))
    FROM unnest('{environments,ai_sessions,tenants,edges,published_sessions,removals,events}'::text[]) AS name);
END $$;
