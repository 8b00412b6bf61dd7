-- Under a publication of all tables, Postgres refuses to change rows of a table with no key, unless it is told this.
DO $$
DECLARE
    keyless regclass;
BEGIN
    FOR keyless IN
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind = 'r' AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
            AND (nspname = 'creel' OR (nspname, relname) IN (SELECT t.source, t.name FROM creel.tables t))
            AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p')
    LOOP
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', keyless);
    END LOOP;
END $$;
