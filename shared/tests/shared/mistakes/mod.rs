//! Mistakes in project files: each is refused, at its place, with a message that says what to do.

mod checks;
mod pages;
mod settings;
mod source;
mod tables;

use creel_shared::project::Source;

/// Each `#name` marks where a case adds a line.
const SOURCE: &str = r#"#top
[fetch]
#fetch
[gates]
#gates
[pages.list]
start = ["https://shop.example/"]
#page
[tables.items]
page = "list"
key = ["id"]
#table
[tables.items.columns]
id = { css = ".id" }
#columns
"#;

fn read(text: impl AsRef<[u8]>) -> Result<Source, String> {
    Source::read("shop", "sources/shop.toml", text.as_ref()).map_err(|problems| problems.to_string())
}

#[track_caller]
fn assert_one_problem(text: &str, expected: &str) -> String {
    let problem = read(text).err().unwrap_or_else(|| panic!("accepted:\n{text}"));
    assert!(problem.contains(expected) && problem.lines().count() == 1, "{problem}\nshould be only: {expected}");
    problem
}

/// Puts each case's line at the marker, and expects one problem, on that line.
#[track_caller]
fn assert_refused_at(marker: &str, cases: &[(&str, &str)]) {
    let number = SOURCE.lines().position(|line| line == marker).unwrap() + 1;
    for (line, expected) in cases {
        let problem = assert_one_problem(&SOURCE.replace(marker, line), expected);
        assert!(problem.starts_with(&format!("sources/shop.toml:{number}: ")), "{line} gave {problem}");
    }
}
