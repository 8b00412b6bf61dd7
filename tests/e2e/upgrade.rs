//! A warehouse that an earlier release made goes on working.

use crate::support::Shop;

#[test]
fn a_ledger_from_before_windows_is_migrated_and_keeps_its_runs() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    shop.project.creel("run", 0);
    shop.project.rows(
        "ALTER TABLE creel.runs DROP pass, DROP window_origin, DROP reached; DROP TABLE creel.watermarks, creel._files;
         DROP TABLE creel.refreshes, creel._derived, creel._captures, creel._marks; DROP FUNCTION creel._note_edit;
         DROP TABLE creel.check_results; DROP INDEX creel.runs_by_end; ALTER TABLE creel.fetches DROP table_rows;
         DROP TABLE creel._outbox, creel.incidents;
         DROP TABLE creel._job_sources, creel._job_output, creel._job_progress, creel._job_paces, creel._job_parcels;
         DROP TABLE creel._job_given_up, creel._jobs; DELETE FROM creel.migrations WHERE version > 1;
         CREATE VIEW public.analysts AS SELECT * FROM creel.runs",
    );
    shop.stock(&[("a", "3"), ("b", "2")]);
    shop.project.creel("run", 0);
    shop.project.creel("reparse shop", 0);
    assert_eq!(
        shop.project.rows("SELECT status, rows_updated FROM analysts ORDER BY id"),
        ["succeeded|0", "succeeded|1"]
    );
    assert_eq!(shop.project.value("SELECT count(*) FROM creel.watermarks"), "0");
}
