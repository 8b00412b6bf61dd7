//! The tutorial, typed as it is written.

use std::path::Path;
use std::process::Command;

use super::pages::{Block, blocks};
use crate::support::{Outcome, Project, Site};

#[test]
fn the_tutorial_can_be_followed() {
    let (project, site, mut source, mut printed) = (Project::new(), Site::new(), String::new(), String::new());
    let programs = Path::new(env!("CARGO_BIN_EXE_creel")).parent().unwrap();
    std::os::unix::fs::symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/examples"), project.path("examples")).unwrap();
    for Block { language, text, .. } in blocks().into_iter().filter(|block| block.place.starts_with("docs/tutorial")) {
        if language == "toml" {
            source += &(text.replace("http://127.0.0.1:8000", &site.url("")) + "\n");
            project.write("tackle/sources/shop.toml", &source);
            continue;
        }
        for line in text.lines().filter(|line| !line.contains("http.server")) {
            let folder = Some(project.path("tackle")).filter(|folder| folder.exists()).unwrap_or(project.path(""));
            let mut shell = Command::new("sh");
            shell.args(["-c", line]).current_dir(folder).env("CREEL_DATABASE_URL", &project.database);
            shell.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
            printed += &Outcome::of(shell.env_remove("CREEL_STORE_URL"), 0).stdout;
            for page in project.path("tackle/site").read_dir().unwrap().map(Result::unwrap) {
                site.html(&format!("/{}", page.file_name().display()), &std::fs::read_to_string(page.path()).unwrap());
            }
        }
    }
    let history = "SELECT price, in_stock FROM shop.products_history WHERE sku = 'W-1' ORDER BY _valid_from";
    assert_eq!(project.rows(history), ["42.00|3", "39.00|3"]);
    assert!(printed.contains("1589.00"), "{printed}");
    assert_eq!(site.requests().len(), 8);
}
