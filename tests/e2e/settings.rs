//! Where a project's data goes: `-C`, `creel.toml`, the variables that override it, and a modest role.

use crate::support::{Outcome, Project, Shop};

#[test]
fn another_folder_is_worked_in_and_named_in_the_next_step() {
    let Shop { project, .. } = &Shop::new(&[("a", "1")]);
    std::fs::create_dir(project.path("my shop")).unwrap();
    std::fs::rename(project.path("sources"), project.path("my shop/sources")).unwrap();
    Outcome::of(&mut project.command(&["-C", "my shop", "fetch", "shop"]), 0).prints("creel -C 'my shop' load shop");
    Outcome::of(&mut project.command(&["load", "shop", "-C", "my shop"]), 0).prints("1 inserted");
    assert!(project.path("my shop/.creel/raw/shop").is_dir() && !project.path(".creel").exists());
}

#[test]
fn variables_override_the_database_and_store_of_the_file_unless_they_are_empty() {
    let (Shop { project, .. }, other) = (&Shop::new(&[("a", "1")]), Project::new());
    project.write("creel.toml", format!("database = '{}'\nstore = 'kept/raw'", project.database));
    let run = |database: &str, store: &str| {
        Outcome::of(project.command(&["run"]).env("CREEL_DATABASE_URL", database).env("CREEL_STORE_URL", store), 0)
    };
    let runs_in = |project: &Project, store: &str| {
        let archived = project.path(store).join("shop/runs").read_dir().unwrap().count();
        format!("{} in the ledger, {archived} archived", project.value("SELECT count(*) FROM creel.runs"))
    };
    run("", "");
    run(&other.database, other.path("by path").to_str().unwrap());
    run(&other.database, url::Url::from_file_path(other.path("by path")).unwrap().as_str());
    assert_eq!(runs_in(project, "kept/raw"), "1 in the ledger, 1 archived");
    assert_eq!(runs_in(&other, "by path"), "2 in the ledger, 2 archived");
    assert!(!project.path(".creel").exists());
}

#[test]
fn db_url_leaves_the_password_out_and_db_stop_leaves_a_given_server_alone() {
    let mut project = Project::new();
    let public = project.database.clone();
    project.database = public.replace("creel@", "creel:hunter2@");
    assert_eq!(project.creel("db url", 0).complains("PGPASSWORD").stdout.trim(), public);
    project.creel("db stop", 0).prints("No private Postgres");
    assert_eq!(project.value("SELECT 1"), "1");
}

#[test]
fn a_role_needs_only_the_right_to_create_schemas() {
    let mut shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let (mut admin, name) = (shop.project.session(), shop.project.value("SELECT current_database()"));
    let setup = format!(
        "CREATE ROLE {name} LOGIN; ALTER ROLE {name} SET search_path = ''; ALTER ROLE {name} SET statement_timeout = '1min';
         ALTER ROLE {name} SET timezone = 'Asia/Kathmandu'; ALTER ROLE {name} SET datestyle = 'German, DMY'"
    );
    admin.rows(&setup).unwrap();
    shop.project.database = shop.project.database.replace("creel@", &format!("{name}@"));
    shop.project.creel("run", 1).complains("permission denied for database");
    assert_eq!(shop.site.requests(), [""; 0]);

    admin.rows(&format!("GRANT CREATE ON DATABASE {name} TO {name}")).unwrap();
    shop.project.creel("run", 0);
    shop.stock(&[("a", "1"), ("b", "3")]);
    shop.project.creel("run", 0);
    shop.project.creel("reparse shop", 0);
    assert_eq!(shop.prices(), ["a|1", "b|3"]);
    assert_eq!(shop.project.value("SELECT current_setting('is_superuser')"), "off");
}

#[test]
fn secrets_fill_the_database_and_store_of_the_file_and_are_not_shown() {
    let Shop { project, .. } = &Shop::new(&[("a", "1")]);
    let creel = |words: &[&str], store: &str, exit| {
        let mut command = project.command(words);
        command.env_remove("CREEL_DATABASE_URL").env("WAREHOUSE", &project.database).env("RAW", store);
        let outcome = Outcome::of(&mut command, exit);
        assert!(!format!("{}{}", outcome.stdout, outcome.stderr).contains("hunter"), "{}", outcome.stderr);
        outcome
    };
    project.write("password", "hunter/2 #?@\n");
    let with_password = project.database.replace("creel@", "creel:${file:password}@");
    for database in [&with_password, "${env:WAREHOUSE}"] {
        project.write("creel.toml", format!("database = '{database}'\nstore = '${{env:RAW}}/raw'"));
        assert_eq!(creel(&["db", "url"], "hunter", 0).stdout.trim(), project.database);
        creel(&["run", "-vv"], "hunter", 0);
    }
    assert_eq!(project.path("hunter/raw/shop/runs").read_dir().unwrap().count(), 2);
    creel(&["run"], "password/hunter", 1).complains("cannot use the store at ${env:RAW}/raw");
    creel(&["run"], "", 2).complains("creel.toml:2: store: ${env:RAW} is empty");

    project.write("creel.toml", "database = '${file:only-in-production}'");
    project.creel("run", 0);
}

#[test]
#[cfg(not(feature = "cluster"))]
fn a_build_without_the_cluster_feature_says_how_to_get_it() {
    let project = Project::new();
    for words in ["worker", "run --cluster", "reparse shop --cluster"] {
        project.creel(words, 2).complains("--features cluster");
    }
}
