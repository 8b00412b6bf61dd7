//! What Postgres says is there, which may not be what creel last made.

use serde::Deserialize;

use crate::db::{Db, Result};
use crate::sql::literal;

/// Starts the name of each index that is made for the upkeep of derived tables, and made again if it is missing.
pub const LOOKUP_PREFIX: &str = "_creel_lookup_";

/// A table or view.
#[derive(Debug, Clone, Deserialize)]
pub struct Relation {
    /// Names and types, in order.
    pub columns: Vec<(String, String)>,
    pub primary_key: Vec<String>,
    pub primary_key_name: Option<String>,
}

impl Relation {
    pub async fn find(db: &mut Db, quoted_name: &str) -> Result<Option<Self>> {
        let sql = format!(
            "SELECT (SELECT coalesce(json_agg(ARRAY[attname::text, format_type(atttypid, atttypmod)] ORDER BY attnum), '[]')
                     FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
                    ARRAY(SELECT attname FROM unnest(k.conkey) WITH ORDINALITY u (attnum, place)
                          JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, u.attnum) ORDER BY place) AS primary_key,
                    k.conname AS primary_key_name
             FROM pg_class c LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
             WHERE c.oid = to_regclass({})",
            literal(quoted_name)
        );
        Ok(db.records(&sql).await?.pop())
    }

    pub fn type_of(&self, column: &str) -> Option<&str> {
        self.columns.iter().find(|(name, _)| name == column).map(|(_, sql_type)| &**sql_type)
    }
}

/// A view that reads a relation.
#[derive(Debug, Deserialize)]
pub struct Dependent {
    /// Qualified, and quoted where it must be.
    pub name: String,
    pub is_plain_view: bool,
    /// The columns that it reads.
    pub columns: Vec<String>,
    /// The statement that makes it again as it is.
    pub definition: String,
}

/// The views that read a relation, but for the one called `except`.
pub async fn dependents(db: &mut Db, quoted_name: &str, except: &str) -> Result<Vec<Dependent>> {
    let sql = format!(
        "SELECT format('%I.%I', n.nspname, v.relname) AS name, v.relkind = 'v' AS is_plain_view,
                array_remove(array_agg(DISTINCT a.attname), NULL) AS columns,
                format('CREATE OR REPLACE VIEW %I.%I %s AS %s', n.nspname, v.relname,
                       'WITH (' || array_to_string(v.reloptions, ', ') || ')', pg_get_viewdef(v.oid)) AS definition
         FROM pg_depend d
         JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
         JOIN pg_class v ON v.oid = r.ev_class
         JOIN pg_namespace n ON n.oid = v.relnamespace
         LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.refobjid, d.refobjsubid)
         WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = to_regclass({})
             AND v.oid <> d.refobjid AND v.oid IS DISTINCT FROM to_regclass({})
         GROUP BY v.oid, n.nspname, v.relname, v.relkind, v.reloptions ORDER BY 1",
        literal(quoted_name),
        literal(except),
    );
    db.records(&sql).await
}

/// The statements that give a new relation of this name the grants and comment of the present one.
/// Grants on a column carry over if it is among `columns`.
pub async fn privileges(db: &mut Db, quoted_name: &str, columns: &[&str]) -> Result<Vec<String>> {
    let (name, columns) = (literal(quoted_name), literal(serde_json::to_string(columns)?));
    let sql = format!(
        "SELECT format('GRANT %s %s ON %s TO %s %s', g.privilege_type, acl.columns, {name},
                       CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END,
                       CASE WHEN g.is_grantable THEN 'WITH GRANT OPTION' END)
         FROM (
             SELECT relacl AS items, NULL AS columns FROM pg_class WHERE oid = {name}::regclass
             UNION ALL
             SELECT attacl, format('(%I)', attname) FROM pg_attribute
             WHERE attrelid = {name}::regclass AND {columns}::jsonb ? attname
         ) acl, aclexplode(acl.items) g
         UNION ALL
         SELECT format('COMMENT ON VIEW %s IS %L', {name}, comment)
         FROM obj_description({name}::regclass, 'pg_class') comment WHERE comment IS NOT NULL"
    );
    db.texts(sql).await
}

/// The statements that drop a table's lookup indexes, whose method may not suit a column's new type.
pub(super) async fn drop_lookups(db: &mut Db, quoted_name: &str) -> Result<Vec<String>> {
    db.texts(format!(
        "SELECT 'DROP INDEX ' || indexrelid::regclass FROM pg_index JOIN pg_class i ON i.oid = indexrelid
         WHERE indrelid = to_regclass({}) AND starts_with(relname, '{LOOKUP_PREFIX}')",
        literal(quoted_name)
    ))
    .await
}
