//! Rows that an `upsert` table has already are never staged. A table with a `json` column stages all, and ends alike.

use crate::support::{Feed, Outcome, Project};

const COLUMNS: &str = "id = { json = '$[0]', type = 'integer' }
                       price = { json = '$[1]', type = 'decimal', max = 50, on_violation = 'flag' }
                       tags = { json = '$[2]', list = true, optional = true }";
const ALWAYS_STAGED: &str = "extra = { json = '$[9]', type = 'json', optional = true }";
const COUNTS: &str = "status, rows_read, rows_inserted, rows_updated, rows_unchanged, rows_duplicate, rows_rejected";

#[test]
fn a_run_that_stages_only_what_may_differ_ends_as_one_that_stages_all() {
    // The first items of each run, and a change by hand before it.
    let runs = [
        ("[1, 1.0], [2, 2, ['a']], [3, 3], [4, 99]", "SELECT"),
        ("[1, 1.00], [2, 2, ['a', 'b']], [3, 3], [4, 99], [5, 0]", "SELECT"),
        ("[1, 7], [1, 1.0], [3, 3], [3, 8], [4, 99], [4, 99]", "SELECT"),
        ("[1, 'x'], ['no key', 1], [3, 8]", "SELECT"),
        ("[3, 8], [3, 8]", "SELECT"),
        ("[5, 0], [1, 1.0]", "SELECT"),
        ("[5, 0], [4, 99]", "UPDATE shop.items SET price = least(price + 1, 99), _flags = '{}' WHERE id IN (4, 5)"),
        ("[5, 0], [1, 1.0]", "UPDATE shop.items SET _fetched_at = '2999-01-01' WHERE id = 5"),
    ];
    let steady: String = (10..50).map(|id| format!(", [{id}, {id}00e-2]")).collect();
    let [short, long] = ["", ALWAYS_STAGED].map(|extra| {
        let feed = Feed::new("key = ['id']", &format!("{COLUMNS}\n{extra}"));
        runs.map(|(items, by_hand)| {
            feed.project.rows(by_hand);
            feed.run(&format!("[{items}{steady}]").replace('\'', "\""), 0);
            let versions = "SELECT id, price, tags, _flags, _valid_to IS NULL, dense_rank() OVER (ORDER BY _run_id)
                            FROM shop.items_history ORDER BY 1, 6";
            let rejects = "SELECT raw_value, status FROM creel.rejects ORDER BY 1";
            (feed.project.last_run(COUNTS), feed.project.rows(rejects), feed.project.rows(versions))
        })
    });
    assert_eq!(short, long);
    assert_eq!(short[4].1, ["no key|fixed", "x|pending"]);
    assert_eq!(short[5].1, ["no key|fixed", "x|fixed"]);
}

fn of_a_dropped_file() -> Project {
    Project::with_source(
        "[pages.file]\nstart = 'file:items.csv'\n[tables.items]\npage = 'file'\nkey = ['id']\n\
         [tables.items.columns]\nid = { field = 'id', type = 'integer' }\nnote = { field = 'note' }\n",
    )
}

#[test]
fn a_row_that_is_edited_after_the_table_was_read_out_is_put_right() {
    let project = of_a_dropped_file();
    project.write("items.csv", "id,note\n1,a\n2,b\n");
    project.creel("run", 0);
    for (file, edit, counts) in [
        ("id,note\n2,b\n1,a\n", "UPDATE shop.items SET note = 'edited' WHERE id = 1", "1 updated, 1 unchanged"),
        ("id,note\n1,a\n2,b\n\n", "DELETE FROM shop.items WHERE id = 2", "1 inserted, 1 unchanged"),
    ] {
        // A run writes its first step between staging and publishing.
        let mut analyst = project.session();
        analyst.rows("BEGIN; LOCK creel.steps IN SHARE MODE").unwrap();
        project.write("items.csv", file);
        let mut run = project.spawn("run");
        let waiting = "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))";
        while analyst.rows(waiting).unwrap().is_empty() {
            assert!(run.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        analyst.rows(&format!("{edit}; COMMIT")).unwrap();
        Outcome::of_child(run, 0).prints(counts);
        assert_eq!(project.rows("SELECT id, note FROM shop.items ORDER BY id"), ["1|a", "2|b"]);
    }
}

#[test]
fn many_rows_wait_in_a_temporary_file_or_are_staged_where_none_can_be_made() {
    let project = of_a_dropped_file();
    let write = |changed_every: usize| {
        let line =
            |id: usize| format!("{id},{}\n", if id.is_multiple_of(changed_every) { "x" } else { "y" }.repeat(1000));
        project.write("items.csv", format!("id,note\n{}", (1..=3000).map(line).collect::<String>()));
    };
    write(1000);
    project.creel("run", 0).prints("3000 inserted");
    write(100);
    project.creel("run", 0).prints("27 updated, 2973 unchanged");
    write(10);
    Outcome::of(project.command(&["run"]).env("TMPDIR", project.path("none")), 0).prints("270 updated, 2730 unchanged");
    assert_eq!(project.value("SELECT count(*) FROM shop.items WHERE (note LIKE 'x%') = (id % 10 = 0)"), "3000");
}
