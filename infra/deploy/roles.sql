-- The roles that the services log in with. None may change a schema, and each reaches only its own databases.
-- Run it with psql, as the owner and in Septet's database, after every migration: it can be repeated.
\set ON_ERROR_STOP on

select format('create role %I login', name)
from unnest(array['temporal', 'septet_server', 'septet_worker']) as name
where not exists (select from pg_roles where rolname = name) \gexec
alter role temporal password :'temporal_password';
alter role septet_server password :'server_password';
alter role septet_worker password :'worker_password';

begin;
revoke all on database :"DBNAME", temporal, temporal_visibility from public;
grant connect on database :"DBNAME" to septet_server, septet_worker;
grant connect on database temporal, temporal_visibility to temporal;

grant usage on schema septet to septet_server, septet_worker;
grant select, insert, update, delete on all tables in schema septet to septet_server, septet_worker;
grant usage, update on all sequences in schema septet to septet_server, septet_worker;
revoke insert, update, delete on septet.migrations from septet_server, septet_worker;
-- Workers run the repositories' code. One that is taken over must not be able to make itself a token.
revoke all on septet.people from septet_worker;
commit;

\connect temporal
grant select, insert, update, delete on all tables in schema public to temporal;
grant usage on all sequences in schema public to temporal;

\connect temporal_visibility
grant select, insert, update, delete on all tables in schema public to temporal;
