-- Gives Rouse a role and a database of its own, apart from Temporal's. It is safe to repeat.
\set ON_ERROR_STOP on
\getenv password ROUSE_STORE_PASSWORD
SELECT 'CREATE ROLE rouse' WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'rouse') \gexec
ALTER ROLE rouse LOGIN PASSWORD :'password';
SELECT 'CREATE DATABASE rouse OWNER rouse' WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = 'rouse') \gexec
