//! Project files that change under a running scheduler.

use super::{EVERY_SECOND, Scene, Service, yearly};
use crate::support::{Project, eventually};

#[test]
fn a_broken_edit_is_told_once_and_the_last_good_version_goes_on() {
    let scene = Scene::new(&[("shop", EVERY_SECOND), ("other", EVERY_SECOND)]);
    let mut service = scene.start("schedule");
    scene.await_more("shop", 1);
    scene.project.edit("retries", "retrys");
    service.await_text("sources/shop.toml:4: fetch");
    scene.project.write("sources/added.toml", format!("schedule = '{}'\n{}", yearly(), scene.source("added")));
    service.await_text("added: run ");
    // More runs than there are seconds between two readings of a broken file.
    scene.await_more("shop", 7);
    assert_eq!(service.count("sources/shop.toml:4"), 1);

    scene.project.write("sources/shop.toml", format!("schedule = '{EVERY_SECOND}'\n{}", scene.source("mended")));
    std::fs::remove_file(scene.project.path("sources/other.toml")).unwrap();
    service.await_text("sources/other.toml was deleted");
    let runs = "SELECT count(*) FROM creel.runs WHERE source = 'other' AND status = 'running'";
    scene.await_more("mended", 1);
    eventually("its last run is over", || scene.project.value(runs) == "0");
    let before = ["shop", "other"].map(|page| scene.requests(page));
    scene.await_more("mended", 3);
    assert_eq!(["shop", "other"].map(|page| scene.requests(page)), before);
    service.stop();
}

#[test]
fn templates_and_start_files_are_reloaded() {
    let scene = Scene::new(&[]);
    let Scene { site, project } = &scene;
    let source =
        scene.source("first").replace(&format!("start = ['{}']", site.url("/first")), "start_file = 'urls.txt'");
    project.write("templates/base.toml", format!("schedule = '{}'\n{source}", yearly()));
    project.write("sources/shop.toml", "extends = 'templates/base.toml'");
    project.write("urls.txt", site.url("/first"));
    let mut service = scene.start("schedule");
    service.await_text("succeeded");
    project.write("templates/base.toml", format!("schedule = '{EVERY_SECOND}'\n{source}"));
    scene.await_more("first", 2);
    site.json("/second", r#"[{"id": 2}]"#);
    project.write("urls.txt", site.url("/second"));
    scene.await_more("second", 1);

    project.write("sources/shop.toml", "extends = 'templates/later.toml'");
    service.await_text("there is no file \"templates/later.toml\"");
    project.write("templates/later.toml", format!("schedule = '{EVERY_SECOND}'\n{}", scene.source("third")));
    scene.await_more("third", 1);
    service.stop();
}

#[test]
fn creel_toml_is_reloaded_but_an_empty_one_moves_nothing() {
    let (scene, elsewhere) = (Scene::new(&[("shop", EVERY_SECOND)]), Project::new());
    let project = &scene.project;
    project.write("creel.toml", format!("database = '{}'", project.database));
    let mut command = project.command(&["schedule"]);
    command.env_remove("CREEL_DATABASE_URL");
    let mut service = Service::start(command);
    service.await_text("succeeded");
    project.write("creel.toml", "");
    service.await_text("creel.toml: `database` is gone");
    scene.await_more("shop", 2);
    assert!(!project.path(".creel/postgres").exists());

    project.write("creel.toml", format!("database = '{}'\nstore = 'moved'", elsewhere.database));
    service.await_text("creel.toml was reloaded");
    scene.await_more("shop", 3);
    service.stop();
    assert_eq!(elsewhere.rows("SELECT id FROM shop.items"), ["1"]);
}
