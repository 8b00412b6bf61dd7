//! The Postgres that a project gets when it names none.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use nix::unistd::geteuid;

use crate::support::{Outcome, Standalone};

/// Starts the cluster by a run, stops it, and starts it again by a query.
#[track_caller]
fn loads_and_keeps_rows_across_a_restart(project: &Standalone) {
    project.creel("run", 0).prints("2 inserted");
    let data = project.data().unwrap();
    assert_eq!(data.metadata().unwrap().mode() & 0o777, 0o700);
    assert_ne!(data.metadata().unwrap().uid(), 0);
    project.creel("db stop", 0).prints("has stopped");
    assert!(!data.join("postmaster.pid").exists());
    project.creel("db stop", 0).prints("No private Postgres is running");
    assert_eq!(project.value("select count(*) from shop.items"), "2");
}

#[test]
fn commands_that_start_together_share_one_durable_server_with_no_port() {
    let project = Standalone::new("shop");
    let query = ["sql", "--json", "select pg_postmaster_start_time()"];
    let children = [&query[..], &query, &["run"]].map(|arguments| project.command(arguments).spawn().unwrap());
    let [first, second, _] = children.map(|child| Outcome::of_child(child, 0));
    assert_eq!(first.json(), second.json());
    assert_eq!(Outcome::of(&mut project.command(&query), 0).json(), first.json());
    assert_eq!(project.value("current_setting('fsync')"), "on");
    assert_eq!(project.value("current_setting('listen_addresses')"), "");
    assert_eq!(project.value("select count(*) from shop.items"), "2");
    assert!(!project.folder.join(".creel/postgres").is_symlink());
}

#[test]
fn a_project_in_a_folder_that_only_its_owner_can_enter_gets_a_cluster() {
    let project = Standalone::new("home/shop");
    fs::set_permissions(project.scratch.path().join("home"), Permissions::from_mode(0o700)).unwrap();
    loads_and_keeps_rows_across_a_restart(&project);
    assert_eq!(project.data().unwrap().starts_with("/var/lib/creel"), geteuid().is_root());
}

#[test]
fn a_long_path_with_spaces_and_quotes_gets_a_cluster_whose_address_works() {
    let project = Standalone::new(&format!("Ann's \"shop\", $HOME 100% é/{}", "long ".repeat(30)));
    loads_and_keeps_rows_across_a_restart(&project);
    let address = project.creel("db url", 0).stdout;
    let mut elsewhere = project.command(&["-C", "..", "sql", "select * from shop.items"]);
    Outcome::of(elsewhere.env("CREEL_DATABASE_URL", address), 0).prints("(2 rows)");
}

#[test]
fn an_ordinary_user_gets_a_cluster_of_their_own_whatever_their_postgres_variables() {
    let mut project = Standalone::new("shop").of_ordinary_user();
    let variables = [("PGDATA", "elsewhere"), ("PGPORT", "1"), ("PGUSER", "other"), ("PGSSLMODE", "require")];
    project.variables.extend(variables.map(|(name, value)| (name, value.into())));
    loads_and_keeps_rows_across_a_restart(&project);
    assert_eq!(project.data().unwrap().metadata().unwrap().uid(), project.folder.metadata().unwrap().uid());
}
