//! Fields that come, go and change their names.

use crate::support::{Api, Project, Site};

const ID: &str = "id = { json = '$.id', type = 'integer' }";

/// Three records, each with these members beside its id.
fn items(members: &str) -> String {
    format!("[{}]", [1, 2, 3].map(|id| format!(r#"{{"id": {id}, {members}}}"#)).join(","))
}

fn new_fields(project: &Project) -> Vec<String> {
    project.rows("SELECT tables -> 'items' -> 'fields' -> 'new' FROM creel.runs ORDER BY id")
}

#[test]
fn a_new_field_is_reported_once_and_alike_in_a_rebuild() {
    let (plain, tagged) = (items(r#""size": {"x": 1}"#), items(r#""size": {"x": 1, "y": 2}"#));
    let mut api = Api::new(ID, &plain);
    assert!(!api.project.creel("run", 0).stdout.contains("new field"));
    api.serve(&tagged);
    api.project.creel("run", 0).prints("`size.y` in the records of items").complains("new fields in items: `size.y`");
    for page in [&tagged, &plain, &tagged] {
        api.serve(page);
        let run = api.project.creel("run", 0);
        assert!(!format!("{}{}", run.stdout, run.stderr).contains("size.y"));
    }
    let noted = ["NULL", r#"["size.y"]"#, "NULL", "NULL", "NULL"];
    assert_eq!(new_fields(&api.project), noted);
    assert!(!api.project.creel("reparse shop", 0).stdout.contains("size.y"));
    api.project.lose_database();
    api.project.creel("reparse shop", 0).prints("`size.y` in the records of items");
    assert_eq!(new_fields(&api.project), noted);
}

#[test]
fn a_renamed_field_holds_the_run_with_the_nearest_name() {
    for (keys, gate) in [
        ("", "3 of 3 rows rejected, mostly MISSING in price"),
        (", optional = true", "price was filled in 3 of 3 rows, and is now empty in all 3"),
        (", default = 0", "price was filled in 3 of 3 rows, and is now empty in all 3"),
    ] {
        let columns = format!("{ID}\nprice = {{ json = '$.price', type = 'integer'{keys} }}");
        let api = Api::new(&columns, &items(r#""price": 5"#));
        api.project.creel("run", 0);
        api.serve(&items(r#""price_eur": 6, "zone": 1"#));
        for _ in 0..2 {
            let held = api.project.creel("run", 3);
            held.prints(gate)
                .prints("fields gone: `price` (did you mean `price_eur`?); new fields: `price_eur`, `zone`");
        }
        assert_eq!(api.project.value("SELECT sum(price) FROM shop.items"), "15");

        api.project.edit("'$.price'", "['$.price', '$.price_eur']");
        api.project.creel("reparse shop", 0).prints("`price_eur`, `zone` in the records of items");
        assert_eq!(api.project.value("SELECT sum(price) FROM shop.items"), "18");
    }
}

#[test]
fn a_lost_field_that_no_column_reads_is_harmless() {
    let api = Api::new(ID, &items(r#""a": 1, "b": 2"#));
    api.project.creel("run", 0);
    api.serve(&items(r#""a": 1"#));
    assert!(!api.project.creel("run", 0).stdout.contains("`b`"));
}

#[test]
fn a_reparse_that_leaves_only_the_default_is_refused() {
    let api = Api::new(&format!("{ID}\nnote = {{ json = '$.note', default = 'none' }}"), &items(r#""note": "a""#));
    api.project.creel("run", 0);
    api.project.edit("$.note", "$.nose");
    api.project.creel("reparse shop", 3).complains("note was filled in 3 of 3 rows, and is now empty in all 3");
    assert_eq!(api.project.rows("SELECT DISTINCT note FROM shop.items"), ["a"]);
}

#[test]
fn a_file_may_gain_a_column_and_may_not_lose_one_that_is_read() {
    let site = Site::new();
    let project = Project::with_source(&format!(
        "[fetch]\nrate = 'unlimited'\n[pages.file]\nstart = ['{}']\n[tables.items]\npage = 'file'\nkey = ['id']\n\
         [tables.items.columns]\nid = {{ field = 'id' }}\nnote = {{ field = 'note', optional = true }}\n",
        site.url("/a.csv")
    ));
    let run = |file: &str, exit| {
        site.reply("/a.csv", 200, "text/csv", file);
        project.creel("run", exit)
    };
    run("id,note\n1,a\n2,b\n", 0);
    run("id,colour,note\n1,red,a\n2,blue,b\n", 0).prints("`colour` in the records of items");
    run("id,colour,notes\n1,red,a\n2,blue,b\n", 3).prints("fields gone: `note` (did you mean `notes`?)");
    assert_eq!(project.rows("SELECT id, note FROM shop.items ORDER BY id"), ["1|a", "2|b"]);
}
