/**
 * Migration N is at index N - 1. A released one is never edited: add another. The worker of the release before may
 * still be running when a command migrates, so a migration changes nothing that its queries return.
 *
 * Whatever holds text from people, models or commands is JSON in a `text` column, because JSON escapes the NUL
 * characters that Postgres's `text` and `jsonb` refuse.
 */
export const MIGRATIONS: readonly string[] = [
  `
  create table septet.runs (
    id text primary key,
    request text not null,
    title text not null,
    repo text not null,
    host text not null,
    status text not null default 'running',
    phase text not null default 'prepare',
    branch text,
    limit_usd float8 not null,
    limit_tokens float8 not null,
    usd float8 not null default 0,
    unpriced_tokens float8 not null default 0,
    created_at timestamptz not null default clock_timestamp(),
    ended_at timestamptz
  );
  create index on septet.runs (created_at);

  create table septet.events (
    seq bigint generated always as identity,
    run_id text not null references septet.runs on delete cascade,
    key text not null,
    data text not null,
    at timestamptz not null default clock_timestamp(),
    primary key (run_id, key)
  );

  create sequence septet.epochs as integer;

  create table septet.assignments (
    run_id text not null references septet.runs on delete cascade,
    id text not null,
    seat text not null,
    agent text,
    stage integer,
    title text not null,
    epoch integer not null,
    status text not null default 'working',
    step integer not null default 0,
    doing text not null default '""',
    started_at timestamptz not null default clock_timestamp(),
    ended_at timestamptz,
    primary key (run_id, id)
  );

  create table septet.entries (
    seq bigint generated always as identity,
    run_id text not null references septet.runs on delete cascade,
    assignment text not null,
    position integer not null,
    data text not null,
    at timestamptz not null default clock_timestamp(),
    primary key (run_id, assignment, position)
  );
  create index on septet.entries (run_id, seq);

  create table septet.charges (
    id uuid primary key,
    run_id text not null references septet.runs on delete cascade,
    assignment text not null,
    seat text not null,
    model text not null,
    lab text not null,
    state text not null default 'reserved' check (state in ('reserved', 'settled', 'lost')),
    usd float8,
    unpriced_tokens float8 not null,
    input integer not null default 0,
    cached integer not null default 0,
    output integer not null default 0,
    at timestamptz not null default clock_timestamp()
  );
  create index on septet.charges (run_id);

  create table septet.spans (
    id uuid primary key,
    run_id text not null references septet.runs on delete cascade,
    owner text not null,
    kind text not null,
    started_at timestamptz not null,
    ended_at timestamptz not null
  );
  create index on septet.spans (run_id);

  create table septet.blobs (
    seq bigint generated always as identity,
    run_id text not null references septet.runs on delete cascade,
    name text not null,
    data bytea not null,
    primary key (run_id, name)
  );

  create table septet.hosts (
    id text primary key,
    name text not null,
    seen_at timestamptz not null
  );
  `,
  `
  create table septet.holders (
    run_id text primary key references septet.runs on delete cascade,
    execution text not null
  );

  -- The folders of runs remember epochs too. With the clock in them, a database that is restored gives none twice.
  alter sequence septet.epochs as bigint;
  alter table septet.assignments add column claim bigint, alter column epoch drop not null;
  create function septet.next_epoch() returns bigint language sql as $$
    select pg_advisory_xact_lock(hashtext('septet.epochs'));
    select setval(
      'septet.epochs',
      greatest(nextval('septet.epochs'), (extract(epoch from clock_timestamp()) * 1000)::bigint)
    );
  $$;
  `,
  `
  create table septet.pull_requests (
    id text primary key,
    data jsonb not null
  );

  create table septet.pull_request_runs (
    run_id text primary key references septet.runs on delete cascade,
    pull_request text not null references septet.pull_requests
  );
  create index on septet.pull_request_runs (pull_request);
  `,
  `
  alter table septet.runs add column owner text;
  create index on septet.runs (owner, created_at);
  create index on septet.runs (repo, created_at);
  create index on septet.runs ((id collate "C"));

  create table septet.people (
    name text primary key,
    email text unique,
    admin boolean not null,
    token_hash text not null unique,
    created_at timestamptz not null default clock_timestamp()
  );
  `,
  `
  create table septet.identity as select gen_random_uuid()::text as id;

  alter table septet.hosts add column queue text, add column namespace text, add column room integer,
    add column folders text[] not null default '{}', add column state text not null default 'polling';

  create table septet.places (
    run_id text primary key references septet.runs on delete cascade,
    queue text,
    hosted boolean not null default false,
    working boolean not null default false,
    reason text,
    usd float8 not null default 0,
    stalled boolean not null default false,
    asked_at timestamptz
  );
  insert into septet.places (run_id, hosted) select id, true from septet.runs where ended_at is null;
  create index unfinished_runs_by_host on septet.runs (host) where ended_at is null;

  create table septet.notices (
    key text primary key,
    run_id text references septet.runs on delete cascade,
    queue text,
    event text not null,
    message text not null,
    sent boolean not null default false,
    passed_by text[] not null default '{}',
    at timestamptz not null default clock_timestamp()
  );

  -- To remove a run does not give the day's money back.
  create index on septet.charges (at);
  create table septet.removed_charges (owner text, usd float8, at timestamptz not null);
  create function septet.keep_charges() returns trigger language plpgsql as $$ begin
    delete from septet.removed_charges where at < now() - interval '24 hours';
    insert into septet.removed_charges
      select old.owner, usd, at from septet.charges where run_id = old.id and at > now() - interval '24 hours';
    return old;
  end $$;
  create trigger keep_charges before delete on septet.runs for each row execute function septet.keep_charges();
  `,
  `
  create table septet.forgotten (run_id text primary key);
  `,
  `
  alter table septet.assignments add column retry_at timestamptz;
  `,
];
