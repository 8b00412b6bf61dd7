//! The statements that merge rows with no key: `append`, `by_page`, and `partition` without one.
//!
//! Such rows are a multiset. Among equal rows, those of the run beyond the table's count are new, and
//! those of the table beyond the run's count are absent; the oldest are the ones that stay.

use creel_shared::project::Load;

use super::{Merge, Plan};
use crate::layout::{HOME, Relations};
use crate::sql::{Columns, literal};
use crate::stage::PAGES;

pub(super) fn plan(merge: &Merge) -> String {
    let Merge { layout, into, .. } = merge;
    let (changes, stored) = (layout.changes(), layout.stored());
    let equal_in = match layout.table.load {
        Load::ByPage => layout.declared().and(&["_creel_page"]),
        Load::Partition => layout.declared(),
        _ if merge.window.is_some() => merge.scope.clone(),
        _ => merge.scope.clone().and(&["_creel_page"]),
    };
    // A page that was read again is compared even if it is now empty, and not with another request to its URL.
    let (old_rows, is_compared) = if layout.table.load == Load::ByPage {
        let page = literal(&layout.source.pages[layout.table.page].name);
        let read = format!(
            "FROM {PAGES} WHERE verdict = 'ok' AND page = {page} AND line NOT IN ({})",
            merge.overtaken_lines()
        );
        (merge.in_scope_of(&format!("(SELECT url AS _url {read})")), format!("{HOME} IN (SELECT request {read})"))
    } else if layout.table.load == Load::Partition {
        (merge.compared_partitions(), "true".to_owned())
    } else {
        (merge.in_scope_of(&merge.fresh()), merge.could_be_given_again(HOME))
    };
    let mut sql = format!(
        r#"INSERT INTO {changes} ({stored}, _creel_page, _creel_tid, _creel_change)
        SELECT {columns}, e._creel_page, e._creel_tid,
            CASE WHEN e._creel_tid IS NULL THEN 'new' WHEN {removes} AND u.request IS NULL THEN 'gone' ELSE 'kept' END
        FROM (
            SELECT b.*, count(_creel_tid) OVER equals AS _creel_old, count(*) OVER equals AS _creel_all,
                row_number() OVER (PARTITION BY {equal_in}
                    ORDER BY _creel_tid IS NULL, _run_id, _creel_page COLLATE "C", _creel_position) AS _creel_nth
            FROM (
                SELECT {stored}, _creel_page, NULL::tid AS _creel_tid, _creel_position FROM {fresh} n
                UNION ALL
                SELECT {old_columns}, {HOME}, o._creel_tid, NULL FROM {old_rows} o {join_homes} WHERE {is_compared}
            ) b
            WINDOW equals AS (PARTITION BY {equal_in})
        ) e {join_shelters}
        WHERE CASE WHEN e._creel_tid IS NULL THEN e._creel_nth > 2 * e._creel_old
            ELSE {can_lose_rows} AND e._creel_nth > e._creel_all - e._creel_old END;"#,
        columns = stored.of("e"),
        fresh = merge.fresh(),
        old_columns = stored.of("o"),
        join_homes = layout.join_homes(into),
        join_shelters = merge.join_shelters("e._creel_page"),
        removes = merge.removes(),
        can_lose_rows = if layout.table.load == Load::Append { "false".to_owned() } else { merge.is_in_window("e") },
    );
    if layout.table.load == Load::Partition && !merge.removes() {
        sql += &defer_corrections(merge);
    }
    if merge.removes() {
        // The closest likeness chooses first, in an order that does not depend on which page arrived first.
        let mut masks: Vec<_> = merge.tally.masks.iter().enumerate().collect();
        masks.sort_by_key(|(_, readable)| (std::cmp::Reverse(readable.len()), *readable));
        for (mask, readable) in masks {
            sql += &keep_lookalikes(merge, mask, layout.pick(readable));
        }
    }
    sql
}

/// A run that may remove nothing would add a corrected row beside the old one, and every sum would be wrong.
/// So where a page that was read has lost a row, its partition takes no new rows until a complete run.
fn defer_corrections(merge: &Merge) -> String {
    format!(
        "UPDATE {changes} n SET _creel_change = 'deferred' FROM (
             SELECT DISTINCT {scope} FROM {changes}
             WHERE _creel_change = 'kept' AND _creel_page IN (SELECT request FROM {PAGES} WHERE verdict = 'ok')
         ) o WHERE n._creel_change = 'new' AND {old} = {new} AND NOT {differ};",
        changes = merge.layout.changes(),
        scope = merge.scope,
        old = merge.scope.hash("o"),
        new = merge.scope.hash("n"),
        differ = merge.scope.differ("o", "n"),
    )
}

/// With no key, what could be read of a rejected row is the best sign of which row it is. Each keeps
/// one absent row that agrees with it there.
fn keep_lookalikes(merge: &Merge, mask: usize, readable: Columns) -> String {
    let layout = &merge.layout;
    let alike_in = if layout.table.load == Load::ByPage { readable.and(&["_creel_page"]) } else { readable };
    format!(
        r#"UPDATE {changes} c SET _creel_change = 'kept' FROM (
            SELECT _creel_tid, count(*) FILTER (WHERE _creel_tid IS NULL) OVER (PARTITION BY {alike_in}) AS refused,
                row_number() OVER (PARTITION BY {alike_in} ORDER BY _creel_order COLLATE "C") AS nth
            FROM (
                SELECT {alike_in}, _creel_tid, _run_id || {spelling} AS _creel_order FROM {changes} o WHERE _creel_change = 'gone'
                UNION ALL
                SELECT {alike_in}, NULL, NULL FROM {refused} WHERE _creel_mask = {mask}
            ) b
        ) k WHERE c._creel_tid = k._creel_tid AND k.nth <= k.refused;"#,
        changes = layout.changes(),
        spelling = layout.stored().spelling("o"),
        refused = layout.refused(),
    )
}

pub(super) fn apply(merge: &Merge, plan: &Plan) -> String {
    let Merge { layout, into, .. } = merge;
    let (Relations { current, homes, .. }, changes) = (into, merge.listed(plan));
    let mut sql = String::new();
    if plan.gone > 0 {
        // A replaced row ends when its page was fetched again, which is when its successors begin.
        let (join_page, ended_at) = match layout.table.load {
            Load::ByPage => {
                let page = literal(&layout.source.pages[layout.table.page].name);
                (format!("JOIN {PAGES} p ON p.request = o._creel_page AND p.page = {page}"), "p.fetched_at".to_owned())
            }
            _ => (String::new(), merge.seen_at()),
        };
        sql += &merge.close_versions(&format!(
            "(SELECT c.*, c._fetched_at AS _valid_from, c._run_id AS _creel_from FROM {changes} c WHERE _creel_change = 'gone') o
             {join_page}, LATERAL (SELECT {ended_at} AS _fetched_at) n"
        ));
        sql += &format!(
            "DELETE FROM {current} o USING {changes} n WHERE o.ctid = n._creel_tid AND n._creel_change = 'gone';"
        );
    }
    if plan.new > 0 {
        let response = layout.home_key();
        sql += &merge.insert_new(plan);
        sql += &format!(
            r#"INSERT INTO {homes} ({response}, _creel_page, _creel_from)
            SELECT {response}, min(_creel_page COLLATE "C"), _run_id FROM {changes} n
            WHERE _creel_change = 'new' AND _creel_page <> _url GROUP BY {response};"#
        );
    }
    sql
}
