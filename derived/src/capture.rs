//! Triggers that log the changes to one table, for all the definitions that read it.
//!
//! Each logged row has its transaction's id, and each reader keeps the snapshot of its last refresh. What is new to
//! a reader is what that snapshot could not see, however late it committed. Whatever changes a table without a log
//! either leaves a mark, or changes the capture's stamp.

use std::collections::BTreeSet;

use creel_loader::db::{Db, Result};
use creel_loader::sql::{Ident, literal, quoted};
use serde::Deserialize;

use crate::catalog::{Relation, members};
use crate::ledger;
use crate::locks::briefly;
use crate::plan::Col;
use crate::sql::{allow_deletes, listed};

const EVENTS: [(&str, &str); 4] = [
    ("INSERT", "REFERENCING NEW TABLE AS _creel_come"),
    ("UPDATE", "REFERENCING OLD TABLE AS _creel_gone NEW TABLE AS _creel_come"),
    ("DELETE", "REFERENCING OLD TABLE AS _creel_gone"),
    ("TRUNCATE", ""),
];

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Capture {
    pub id: i64,
    pub relation: i64,
    columns: Vec<i16>,
}

pub(crate) fn log_table(capture: i64) -> String {
    format!("creel._changes_{capture}")
}

/// The statement that takes a capture away. Dropping the function drops its triggers, whoever owns their table.
pub(crate) fn removal(capture: i64) -> String {
    format!(
        "DROP FUNCTION IF EXISTS creel._capture_{capture} CASCADE; DROP TABLE IF EXISTS {};
         DELETE FROM creel._marks WHERE capture = {capture}; DELETE FROM creel._captures WHERE id = {capture}",
        log_table(capture)
    )
}

/// Whether a row of a log or of the marks is new to the reader at `position`.
pub(crate) fn is_unseen(position: &str) -> String {
    format!("NOT pg_visible_in_snapshot(_xid, {}::pg_snapshot)", quoted(position))
}

/// The stamp that the capture `c` would have now. A catalog row's `xmin` changes whenever the row does, so this tells
/// of a column that was retyped, a trigger that was off for a while, a new partition, a restore from a dump, and a
/// change to an enum or composite type, however deep in a column's type it lies.
fn stamp() -> String {
    format!(
        "concat_ws(' ', to_regclass('creel._changes_' || c.id)::oid,
             ARRAY(SELECT xmin FROM pg_attribute WHERE attrelid = c.relation AND attnum = ANY (c.columns) ORDER BY attnum),
             ARRAY(SELECT concat(m.oid, ':', t.xmin) FROM {} m
                   LEFT JOIN pg_trigger t ON t.tgrelid = m.oid AND starts_with(t.tgname, '_creel_capture_' || c.id || '_')
                   ORDER BY m.oid, t.tgname),
             ARRAY(WITH RECURSIVE used (oid) AS (
                       SELECT atttypid FROM pg_attribute WHERE attrelid = c.relation AND attnum = ANY (c.columns)
                       UNION SELECT unnest(ARRAY[typbasetype, typelem]
                                           || ARRAY(SELECT rngsubtype FROM pg_range WHERE rngtypid = oid)
                                           || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0))
                       FROM used JOIN pg_type USING (oid)
                   )
                   SELECT e.xmin::text FROM used JOIN pg_enum e ON enumtypid = used.oid
                   UNION ALL
                   SELECT a.xmin::text FROM used JOIN pg_type USING (oid) JOIN pg_attribute a ON attrelid = typrelid
                   ORDER BY 1))",
        members("c.relation")
    )
}

impl Capture {
    /// A capture that logs these of the relation's columns. Making or widening one fails if the table stays busy.
    pub async fn ensure(db: &mut Db, relation: &Relation, places: &[usize]) -> Result<Self> {
        let of_table = format!("c.relation = {} AND c.stamp", relation.oid);
        db.run(format!("UPDATE creel._captures c SET stamp = NULL WHERE {of_table} <> {}", stamp())).await?;
        let known = format!("SELECT id, relation::bigint, columns FROM creel._captures c WHERE {of_table} IS NOT NULL");
        let known: Option<Self> = db.records(&known).await?.pop();
        let wanted = places.iter().map(|&place| relation.columns[place].number);
        let columns: BTreeSet<i16> = wanted.chain(known.iter().flat_map(|known| known.columns.clone())).collect();
        match known {
            Some(known) if known.columns.len() == columns.len() => Ok(known),
            _ => briefly(db, async |db| Self::install(db, relation, known.clone(), &columns).await).await,
        }
    }

    async fn install(db: &mut Db, relation: &Relation, known: Option<Self>, columns: &BTreeSet<i16>) -> Result<Self> {
        let (id, logged) = match known {
            Some(known) => (known.id, known.columns),
            None => {
                let new = format!(
                    "INSERT INTO creel._captures (relation, columns) VALUES ({}, '{{}}') RETURNING id",
                    relation.oid
                );
                let [id] = db.counts(new).await?;
                let id = id.cast_signed();
                let bare = "(_xid xid8 NOT NULL DEFAULT pg_current_xact_id(), _w smallint NOT NULL)";
                db.run(format!("CREATE TABLE {} {bare}", log_table(id))).await?;
                allow_deletes(db, &log_table(id)).await?;
                (id, Vec::new())
            }
        };
        let capture = Self { id, relation: relation.oid, columns: Vec::from_iter(columns.iter().copied()) };
        db.run(capture.function(relation)).await?;
        // This waits for the table's writers and keeps out new ones, so that none writes half with the old function.
        for (member, is_owned) in capture.members(db).await? {
            for (event, transition) in EVENTS {
                let trigger = format!("_creel_capture_{id}_{}", event.to_lowercase());
                let create = format!(
                    "CREATE OR REPLACE TRIGGER {trigger} AFTER {event} ON {member} {transition} \
                     FOR EACH STATEMENT EXECUTE FUNCTION creel._capture_{id}()"
                );
                ledger::ddl(db, &relation.schema, &relation.name, &create).await?;
                if is_owned {
                    db.run(format!("ALTER TABLE ONLY {member} ENABLE ALWAYS TRIGGER {trigger}")).await?;
                }
            }
        }
        let added =
            relation.columns.iter().filter(|one| columns.contains(&one.number) && !logged.contains(&one.number));
        let added = listed(added.map(|one| format!("{} AS a{}", Ident(&one.name), one.number)), []);
        for column in crate::catalog::Column::of_query(db, &format!("SELECT {added} FROM {}", relation.quoted)).await? {
            db.run(format!("ALTER TABLE {} ADD COLUMN {}", log_table(id), column.definition())).await?;
        }
        db.run(format!(
            "UPDATE creel._captures SET columns = '{{{}}}' WHERE id = {id}; UPDATE creel._captures c SET stamp = {} WHERE id = {id}",
            listed(columns, []),
            stamp()
        ))
        .await?;
        Ok(capture)
    }

    /// A statement's triggers fire only on the table that it names, so each partition has its own.
    async fn members(&self, db: &mut Db) -> Result<Vec<(String, bool)>> {
        #[derive(Deserialize)]
        struct Member {
            name: String,
            is_owned: bool,
        }
        let members = format!(
            "SELECT oid::regclass AS name, pg_has_role(relowner, 'USAGE') AS is_owned
             FROM {} m JOIN pg_class USING (oid) ORDER BY oid",
            members(&self.relation.to_string())
        );
        Ok(db.records::<Member>(&members).await?.into_iter().map(|member| (member.name, member.is_owned)).collect())
    }

    /// It runs as creel's role, so that writers need no rights, and it never fails a write: where it cannot log, as
    /// after a column was renamed, it leaves a mark.
    fn function(&self, relation: &Relation) -> String {
        let (id, log) = (self.id, log_table(self.id));
        let columns = || relation.columns.iter().filter(|column| self.columns.contains(&column.number));
        let insert = |rows: &str, weight| {
            let names = listed(columns().map(|column| format!("a{}", column.number)), ["_w"]);
            let values = listed(columns().map(|column| format!("r.{}", Ident(&column.name))), [weight]);
            format!("INSERT INTO {log} ({names}) SELECT {values} FROM {rows} r;")
        };
        let mark = |why: &str| format!("INSERT INTO creel._marks (capture, why) VALUES ({id}, {});", literal(why));
        let body = format!(
            "BEGIN
                 IF TG_OP IN ('UPDATE', 'DELETE') THEN {} END IF;
                 IF TG_OP IN ('UPDATE', 'INSERT') THEN {} END IF;
                 IF TG_OP = 'TRUNCATE' THEN {} END IF;
                 RETURN NULL;
             EXCEPTION WHEN OTHERS THEN
                 {} RETURN NULL;
             END",
            insert("_creel_gone", "-1"),
            insert("_creel_come", "1"),
            mark("was emptied by TRUNCATE"),
            mark("had a change that could not be captured"),
        );
        format!(
            "CREATE OR REPLACE FUNCTION creel._capture_{id}() RETURNS trigger LANGUAGE plpgsql
             SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS {};
             REVOKE ALL ON FUNCTION creel._capture_{id} FROM PUBLIC",
            quoted(body)
        )
    }

    pub async fn backlog(db: &mut Db, id: i64, position: &str) -> Result<Backlog> {
        let unseen = is_unseen(position);
        let query = format!(
            "SELECT (SELECT count(*) FROM {} WHERE {unseen}) AS rows,
                 coalesce((SELECT min(why) FROM creel._marks WHERE capture = {id} AND {unseen}),
                          (SELECT 'was altered' FROM creel._captures c WHERE id = {id} AND stamp IS DISTINCT FROM {})) AS gap",
            log_table(id),
            stamp(),
        );
        Ok(db.records(&query).await?.pop().unwrap_or_default())
    }

    /// A query for the changes that `position` lacks, with each numbered column under its name in the plan.
    pub fn changes<'a>(&self, columns: impl Iterator<Item = (i16, &'a Col)>, position: &str) -> String {
        let columns = listed(columns.map(|(number, column)| format!("a{number} AS {column}")), ["_w"]);
        format!("SELECT {columns} FROM {} WHERE {}", log_table(self.id), is_unseen(position))
    }
}

/// What has happened to a table since a reader last saw it.
#[derive(Default, Deserialize)]
pub(crate) struct Backlog {
    /// An update counts twice.
    pub rows: u64,
    /// Why the log does not tell it all, to follow the table's name.
    pub gap: Option<String>,
}
