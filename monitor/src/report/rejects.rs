//! A source's pending rejects by reason, each with a few samples.
//!
//! A sample is the reject's `detail`, which quotes the value with any echoed secret taken out.
//! `raw_value` would show it.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use maud::{Markup, html};
use serde::Deserialize;

use super::words::{self, amount, link, more, number};

const MOST_GROUPS: usize = 8;
const SAMPLES: usize = 3;

/// The largest first.
pub struct Rejects(Vec<Group>);

#[derive(Deserialize)]
struct Group {
    table_name: String,
    column_name: String,
    reason: String,
    rows: u64,
    /// The URL and detail of the commonest values.
    samples: Vec<[String; 2]>,
}

/// What is wrong with a value, and the advice that the others of its kind share.
fn split(detail: &str) -> (&str, Option<&str>) {
    match detail.rsplit_once("; ") {
        Some((fault, advice)) if !advice.contains('"') => (fault, Some(advice)),
        _ => (detail, None),
    }
}

impl Rejects {
    /// Values are told apart by ten bits of a hash, so that a million different ones need no sort.
    pub async fn of(db: &mut Db, source: &str) -> Result<Self> {
        let query = format!(
            "SELECT table_name, column_name, reason, rows, ARRAY(
                 SELECT ARRAY[url, detail] FROM creel.rejects WHERE id = ANY(ids) ORDER BY array_position(ids, id)
             ) AS samples
             FROM (SELECT table_name, column_name, reason, sum(rows) AS rows,
                       (array_agg(id ORDER BY rows DESC, id))[1:{SAMPLES}] AS ids
                   FROM (SELECT table_name, column_name, reason, count(*) AS rows, max(id) AS id
                         FROM creel.rejects WHERE source = {} AND status = 'pending'
                         GROUP BY 1, 2, 3, hashtext(coalesce(raw_value, url)) & 1023) by_value
                   GROUP BY 1, 2, 3) by_reason
             ORDER BY 4 DESC, 1, 2, 3",
            literal(source),
        );
        Ok(Self(db.records(&query).await?))
    }

    /// `command` lists them all.
    pub fn html(&self, command: &str) -> Markup {
        let pending = self.0.iter().map(|group| group.rows).sum();
        html! {
            section.rejects {
                h3 { "Rejects" @if pending > 0 { small { (amount(pending, "row")) " pending" } } }
                @if self.0.is_empty() { p.note { "None is pending." } } @else {
                    ul.list {
                        @for group in self.0.iter().take(MOST_GROUPS) { li {
                            b.count { (number(group.rows)) }
                            div {
                                b { (group.reason) } " in " (group.table_name)
                                @if !group.column_name.is_empty() { "." (group.column_name) }
                                @for [url, detail] in &group.samples {
                                    p.sample { (words::text(split(detail).0)) " " (link(url)) }
                                }
                                @if let Some(advice) = group.samples.first().and_then(|[_, detail]| split(detail).1) {
                                    p.note { (words::text(advice)) }
                                }
                            }
                        } }
                    }
                    (more(self.0.len().saturating_sub(MOST_GROUPS) as u64, "kind"))
                    code { (command) }
                }
            }
        }
    }
}
