//! The columns of a query or table, as a table of creel's would declare them.

use std::fmt::Display;

use creel_loader::db::{Db, Result};
use creel_loader::sql::{Ident, literal};
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    /// A domain is its base type, since an outer join gives NULLs that the domain may forbid.
    pub sql_type: String,
    /// ` COLLATE x`, or nothing for the type's own.
    collation: String,
    pub is_hashable: bool,
    /// For a built-in type, the function that gives equal values the same bytes, if an index may call it.
    sender: Option<String>,
}

impl Column {
    /// None, if there is no such relation.
    pub async fn of_relation(db: &mut Db, quoted_name: &str) -> Result<Vec<Self>> {
        db.records(&format!(
            "WITH RECURSIVE typed AS (
                 SELECT attnum, attname, attcollation, atttypid AS type, atttypmod AS modifier FROM pg_attribute
                 WHERE attrelid = to_regclass({}) AND attnum > 0 AND NOT attisdropped
                 UNION ALL
                 SELECT attnum, attname, attcollation, typbasetype, typtypmod
                 FROM typed JOIN pg_type t ON t.oid = type AND t.typtype = 'd'
             )
             SELECT attname AS name, format_type(type, modifier) AS sql_type,
                    coalesce(' COLLATE ' || nullif(attcollation, t.typcollation)::regcollation, '') AS collation,
                    e.typtype = 'e' OR e.typtype = 'r' AND e.typnamespace = 'pg_catalog'::regnamespace
                    OR e.oid = 'varchar'::regtype OR EXISTS (
                        SELECT FROM pg_amproc p JOIN pg_opclass c ON c.opcfamily = p.amprocfamily
                        WHERE c.opcmethod = (SELECT oid FROM pg_am WHERE amname = 'hash') AND c.opcdefault
                            AND c.opcintype = e.oid AND p.amproclefttype = e.oid AND p.amprocnum = 2
                    ) AS is_hashable,
                    (SELECT proname FROM pg_proc WHERE oid = t.typsend AND provolatile = 'i'
                         AND t.typnamespace = 'pg_catalog'::regnamespace AND t.typname <> 'tsquery') AS sender
             FROM typed JOIN pg_type t ON t.oid = type AND t.typtype <> 'd'
             JOIN pg_type e ON e.oid = CASE t.typcategory WHEN 'A' THEN t.typelem ELSE t.oid END
             ORDER BY attnum",
            literal(quoted_name)
        ))
        .await
    }

    pub async fn of_query(db: &mut Db, query: &str) -> Result<Vec<Self>> {
        const VIEW: &str = "pg_temp._creel_typed";
        db.run(format!("CREATE TEMP VIEW {VIEW} AS {query}")).await?;
        let columns = Self::of_relation(db, VIEW).await?;
        db.run(format!("DROP VIEW {VIEW}")).await?;
        Ok(columns)
    }

    pub fn definition(&self) -> String {
        format!("{} {}{}", Ident(&self.name), self.sql_type, self.collation)
    }

    /// Whether values that are equal are sure to be written alike, as `1.5` and `1.50` are not.
    pub fn has_one_spelling(&self) -> bool {
        const EXACT: [&str; 10] = [
            "smallint",
            "integer",
            "bigint",
            "boolean",
            "text",
            "character varying",
            "date",
            "timestamp",
            "uuid",
            "numeric(",
        ];
        self.collation.is_empty() && EXACT.iter().any(|exact| self.sql_type.starts_with(exact))
    }

    /// What can be hashed in the place of a value that cannot, such as `money`.
    pub fn as_bytes(&self, value: &str) -> Option<String> {
        self.sender.as_ref().filter(|_| !self.is_hashable).map(|sender| format!("pg_catalog.{sender}({value})"))
    }

    pub fn cast(&self, value: impl Display) -> String {
        format!("({value}::{}{})", self.sql_type, self.collation)
    }
}
