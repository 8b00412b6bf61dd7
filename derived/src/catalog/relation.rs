//! The tables and views that a query reads, and whether triggers can tell of every change to them.

use creel_loader::db::{Db, Result};
use serde::Deserialize;

use super::{VIEW, with_trees};

#[derive(Debug, Deserialize)]
pub(crate) struct Relation {
    pub oid: i64,
    pub schema: String,
    pub name: String,
    /// Qualified, and quoted where it must be.
    pub quoted: String,
    /// Whether its name alone finds it.
    is_visible: bool,
    /// A view's query.
    pub view: Option<String>,
    pub columns: Vec<Attribute>,
    pub can_be_locked: bool,
    /// Why its changes cannot be captured, to follow its name.
    pub obstacle: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Attribute {
    pub name: String,
    pub number: i16,
    pub is_in_key: bool,
    /// Postgres 18 works it out when it is read, and shows a trigger NULL.
    pub is_virtual: bool,
    /// The type beneath its domain, if it has one.
    pub base_type: Option<String>,
    /// False for an extension's type whose `=` is off the search path. Its values would be compared as something else.
    pub has_equality_in_reach: bool,
}

/// A subquery for a table and all its partitions or children, as `oid`.
pub(crate) fn members(table: &str) -> String {
    format!(
        "(WITH RECURSIVE member (oid) AS (
              SELECT {table}::oid
              UNION SELECT inhrelid FROM pg_inherits JOIN member ON inhparent = member.oid WHERE NOT inhdetachpending
          ) TABLE member)"
    )
}

impl Relation {
    pub(super) async fn under_view(db: &mut Db) -> Result<Vec<Self>> {
        let members = members("c.oid");
        db.records(&format!(
            "{}
             SELECT c.oid::bigint, n.nspname AS schema, c.relname AS name, format('%I.%I', n.nspname, c.relname) AS quoted,
                 pg_table_is_visible(c.oid) AS is_visible,
                 CASE c.relkind WHEN 'v' THEN rtrim(pg_get_viewdef(c.oid), ';') END AS view,
                 ARRAY(SELECT json_build_object('name', attname, 'number', attnum, 'is_virtual', attgenerated = 'v',
                           'is_in_key', EXISTS (SELECT FROM pg_constraint
                                                WHERE conrelid = c.oid AND contype = 'p' AND attnum = ANY (conkey)),
                           'base_type', (WITH RECURSIVE base (oid) AS (
                                             SELECT t.typbasetype UNION SELECT typbasetype FROM base JOIN pg_type USING (oid)
                                         ) SELECT format_type(oid, -1) FROM base JOIN pg_type USING (oid) WHERE typtype <> 'd'),
                           'has_equality_in_reach', t.typtype <> 'b' OR t.typcategory = 'A' OR pg_type_is_visible(t.oid))
                       FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
                       WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
                 c.relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE')
                     AS can_be_locked,
                 (SELECT min(CASE
                      WHEN m.relkind = 'm' THEN 'is a materialized view'
                      WHEN m.relkind NOT IN ('r', 'p') OR n.nspname IN ('pg_catalog', 'information_schema')
                          THEN 'is not an ordinary table throughout'
                      WHEN m.relpersistence <> 'p' THEN 'is unlogged, so a crash would empty it unseen'
                      WHEN m.relrowsecurity THEN 'has row security'
                      WHEN EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = m.oid)
                          THEN 'is filled by logical replication'
                      WHEN EXISTS (SELECT FROM pg_inherits WHERE inhrelid = m.oid AND inhparent NOT IN {members})
                          THEN 'can be written through a parent table'
                      WHEN NOT (has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(m.oid, 'TRIGGER'))
                          THEN format('cannot be watched without GRANT SELECT, TRIGGER ON %s TO %I',
                                      m.oid::regclass, current_user)
                  END) FROM {members} member JOIN pg_class m USING (oid)) AS obstacle
             FROM reached JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
             WHERE c.oid <> '{VIEW}'::regclass ORDER BY 2, 3",
            with_trees(),
        ))
        .await
    }

    pub fn answers_to(&self, parts: &[String]) -> bool {
        match parts {
            [name] => self.is_visible && *name == self.name,
            [schema, name] => *schema == self.schema && *name == self.name,
            _ => false,
        }
    }
}
