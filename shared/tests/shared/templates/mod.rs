//! `extends` and `[vars]`. A source that uses them is compared with the same source written out in one file.

mod extends;
mod vars;

use creel_shared::project::{Problems, Source, read_sources};

const TEMPLATE: &str = r#"[fetch]
headers = { Accept = "text/html" }
auth = { kind = "bearer", token = "${env:TOKEN}" }
[pages.list]
start = ["https://shop.example/a", "https://shop.example/b"]
next = { css = "a.next" }
[tables.items]
page = "list"
key = "sku"
[tables.items.columns]
sku = { css = "h1" }
price = { css = ".price", attr = "content", type = "money" }
field = { css = "p" }
"#;
const EXTENDS: &str = "extends = 'templates/shop.toml'\n";

fn project(files: &[(&str, &str)]) -> Result<Vec<Source>, String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let (mut sources, mut problems) = (Vec::new(), Vec::new());
    for source in read_sources(folder.path()) {
        source.map_or_else(|found| problems.extend(found.0), |source| sources.push(source));
    }
    if problems.is_empty() { Ok(sources) } else { Err(Problems(problems).once_each().to_string()) }
}

fn extending(template: &str, own: &str) -> Result<Source, String> {
    Ok(project(&[("templates/shop.toml", template), ("sources/a.toml", &format!("{EXTENDS}{own}"))])?.remove(0))
}

fn alone(text: &str) -> Result<Source, String> {
    Ok(project(&[("sources/a.toml", text)])?.remove(0))
}

#[track_caller]
fn assert_says<T>(result: Result<T, String>, wanted: &str) {
    let said = result.err().expect("it should be refused");
    assert!(said.contains(wanted), "{said}");
}
