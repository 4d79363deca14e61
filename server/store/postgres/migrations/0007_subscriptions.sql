-- Subscriptions to notifications. Each has its own place in its tenant's events, and one replica at
-- a time claims it.

-- The tenants that ever had a subscription.
CREATE TABLE erun_status.subscribed_tenants (tenant text COLLATE "C" PRIMARY KEY);

CREATE TABLE erun_status.subscriptions (
  tenant text COLLATE "C" NOT NULL REFERENCES erun_status.subscribed_tenants ON DELETE CASCADE,
  subscription_id uuid NOT NULL DEFAULT gen_random_uuid(),
  subscriber text NOT NULL,
  kind text NOT NULL,
  name text NOT NULL,
  -- Its filters. An empty one passes everything.
  owner text NOT NULL,
  environment text NOT NULL,
  -- These two are secrets.
  url text NOT NULL,
  secret text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  last_delivered_at timestamptz,
  last_error text NOT NULL DEFAULT '',
  -- How far it has read the events; what it has yet to be told, as protobuf; and when that is due.
  position bigint NOT NULL,
  outbox bytea NOT NULL DEFAULT '',
  due_at timestamptz,
  claim uuid,
  claimed_until timestamptz,
  PRIMARY KEY (tenant, subscription_id)
) WITH (fillfactor = 50);

DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY '{subscribed_tenants,subscriptions}'::text[] LOOP
    EXECUTE format($sql$
      ALTER TABLE erun_status.%1$I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
      CREATE POLICY own_tenant ON erun_status.%1$I
        USING (tenant = current_setting('erun_status.tenant', true));
      CREATE POLICY maintenance ON erun_status.%1$I TO pg_database_owner
        USING (current_setting('erun_status.maintenance', true) = 'on');
      CREATE TRIGGER refuse_blind_delete BEFORE DELETE ON erun_status.%1$I
        EXECUTE FUNCTION erun_status.refuse_blind_delete();
      GRANT SELECT, INSERT, UPDATE, DELETE ON erun_status.%1$I TO erun_status_tenant$sql$, name);
  END LOOP;
END $$;

-- For tenants_to_notify() alone.
CREATE POLICY sweeping ON erun_status.subscribed_tenants FOR SELECT
  USING (current_setting('erun_status.sweeping', true) = 'on');

CREATE OR REPLACE FUNCTION erun_status.is_isolated() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter('');
BEGIN
  RETURN (
    SELECT bool_and(row_security_active('erun_status.' || name))
    FROM unnest('{environments,ai_sessions,tenants,edges,published_sessions,removals,events,
      subscribed_tenants,subscriptions}'::text[]) AS name);
END $$;

-- The position of the tenant's newest event that has one.
CREATE FUNCTION erun_status.last_position() RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT coalesce(
    (SELECT last_position FROM erun_status.tenants WHERE tenant = current_setting('erun_status.tenant')), 0)
$$;

-- Gives no row if the subscriber has the same already.
CREATE FUNCTION erun_status.create_subscription(
  in_tenant text, in_subscriber text, in_kind text, in_name text, in_owner text, in_environment text,
  in_url text, in_secret text)
RETURNS SETOF erun_status.subscriptions LANGUAGE plpgsql AS $$
DECLARE
  max_own CONSTANT integer := 20;
  max_in_tenant CONSTANT integer := 500;
  entered text := erun_status.enter(in_tenant);
BEGIN
  INSERT INTO erun_status.subscribed_tenants VALUES (in_tenant) ON CONFLICT DO NOTHING;
  -- So that the checks still hold at the commit.
  PERFORM FROM erun_status.subscribed_tenants WHERE tenant = in_tenant FOR UPDATE;
  PERFORM FROM erun_status.subscriptions
  WHERE (subscriber, url, owner, environment) = (in_subscriber, in_url, in_owner, in_environment);
  IF FOUND THEN
    RETURN;
  ELSIF (SELECT count(*) FROM erun_status.subscriptions WHERE subscriber = in_subscriber) >= max_own THEN
    RAISE 'you have % subscriptions, which is the limit', max_own USING ERRCODE = 'ES001';
  ELSIF (SELECT count(*) FROM erun_status.subscriptions) >= max_in_tenant THEN
    RAISE 'the tenant has % subscriptions, which is the limit', max_in_tenant USING ERRCODE = 'ES001';
  END IF;
  PERFORM erun_status.number_events();
  RETURN QUERY INSERT INTO erun_status.subscriptions
    (tenant, subscriber, kind, name, owner, environment, url, secret, position)
  VALUES (in_tenant, in_subscriber, in_kind, in_name, in_owner, in_environment, in_url, in_secret,
    erun_status.last_position())
  RETURNING *;
END $$;

-- A null filters nothing. Outboxes are left out.
CREATE FUNCTION erun_status.list_subscriptions(in_tenant text, in_subscriber text, in_environment text, in_id uuid)
RETURNS SETOF erun_status.subscriptions LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
  one erun_status.subscriptions;
BEGIN
  FOR one IN SELECT * FROM erun_status.subscriptions
    WHERE (in_subscriber IS NULL OR subscriber = in_subscriber)
      AND (in_environment IS NULL OR environment = in_environment)
      AND (in_id IS NULL OR subscription_id = in_id)
  LOOP
    one.outbox := '';
    RETURN NEXT one;
  END LOOP;
END $$;

CREATE FUNCTION erun_status.delete_subscriptions(in_tenant text, in_subscriber text, in_environment text, in_id uuid)
RETURNS SETOF erun_status.subscriptions LANGUAGE plpgsql AS $$
DECLARE
  ids CONSTANT uuid[] := ARRAY(
    SELECT subscription_id FROM erun_status.list_subscriptions(in_tenant, in_subscriber, in_environment, in_id));
BEGIN
  RETURN QUERY DELETE FROM erun_status.subscriptions WHERE subscription_id = ANY (ids) RETURNING *;
END $$;

-- Whether nobody holds a subscription, and it has something to read or to send.
CREATE FUNCTION erun_status.has_work(it erun_status.subscriptions, in_last_position bigint) RETURNS boolean
LANGUAGE sql STABLE AS $$
  SELECT coalesce(it.claimed_until <= now(), true) AND (it.position < in_last_position OR it.due_at <= now())
$$;

-- Every replica asks this all the time, so it writes nothing.
CREATE FUNCTION erun_status.tenants_to_notify() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter('') || set_config('erun_status.sweeping', 'on', true);
  subscribed CONSTANT text[] := ARRAY(SELECT tenant FROM erun_status.subscribed_tenants);
  one text;
  newest bigint;
BEGIN
  FOREACH one IN ARRAY subscribed LOOP
    entered := set_config('erun_status.tenant', one, true);
    newest := erun_status.last_position();
    PERFORM FROM erun_status.subscriptions AS it WHERE erun_status.has_work(it, newest) LIMIT 1;
    IF NOT FOUND AND EXISTS (SELECT FROM erun_status.subscriptions) THEN
      PERFORM FROM erun_status.events WHERE position IS NULL ORDER BY arrival LIMIT 1;
    END IF;
    IF FOUND THEN
      RETURN NEXT one;
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION erun_status.claim_subscriptions(in_tenant text, in_lease interval)
RETURNS SETOF erun_status.subscriptions LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
  newest bigint;
BEGIN
  PERFORM erun_status.number_events();
  newest := erun_status.last_position();
  RETURN QUERY UPDATE erun_status.subscriptions SET claim = gen_random_uuid(), claimed_until = now() + in_lease
  WHERE subscription_id = ANY (ARRAY(
    SELECT subscription_id FROM erun_status.subscriptions AS it WHERE erun_status.has_work(it, newest)
    FOR NO KEY UPDATE SKIP LOCKED))
  RETURNING *;
END $$;

-- Gives whether the claim still stood. A null `in_lease` ends it.
CREATE FUNCTION erun_status.save_subscription(
  in_tenant text, in_id uuid, in_claim uuid, in_lease interval, in_position bigint, in_outbox bytea,
  in_due interval, in_last_error text, in_last_delivered_at bigint)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter(in_tenant);
BEGIN
  UPDATE erun_status.subscriptions SET
    claimed_until = now() + in_lease, position = in_position, outbox = in_outbox, due_at = now() + in_due,
    last_error = in_last_error, last_delivered_at = erun_status.instant(in_last_delivered_at)
  WHERE subscription_id = in_id AND claim = in_claim;
  RETURN FOUND;
END $$;

-- For the metrics, which count every tenant's environments.
CREATE FUNCTION erun_status.list_tenants() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  entered text := erun_status.enter('') || set_config('erun_status.sweeping', 'on', true);
BEGIN
  RETURN QUERY SELECT tenant FROM erun_status.tenants;
END $$;
