//! Wrong addresses, keys and names: a short message that names the cause, and the right exit.

use tokio::net::TcpSocket;

use crate::support::{Api, Outcome, Project, Shop, Site, eventually};

const ID: &str = "id = { json = '$.id' }";

/// A loopback address that refuses connections, and that no one else can take while the socket lives.
fn refusing_address() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

#[test]
fn a_server_that_is_down_fails_the_run_and_is_named() {
    let (_socket, address) = refusing_address();
    let project = Project::with_source(&Api::source(&format!("http://{address}/"), ID));
    let outcome = project.creel("run", 1);
    outcome.prints(&address).prints("refused").complains(&address);
    assert!(outcome.stdout.lines().count() <= 5, "{}", outcome.stdout);
    assert_eq!(project.last_run("status, pages_failed, error LIKE '%refused%'"), "failed|1|t");
}

#[test]
fn a_bad_database_address_is_explained_and_its_password_is_never_shown() {
    let Shop { site, project } = &Shop::new(&[("a", "1")]);
    let (_socket, address) = refusing_address();
    let absent = project.database.replace("creel@", "creel:hunter2@").replace("/test_", "/absent_");
    for (url, exit, cause) in [
        (format!("postgres://me:hunter2@{address}/shop"), 1, "refused"),
        (format!("postgres://me@{address}/shop?password=hunter2"), 1, "refused"),
        (format!("postgres://me:hunter2@{address}/shop?sslmode=perhaps"), 1, "perhaps"),
        (absent, 1, "does not exist"),
        (format!("postgres://me:hunter2#@{address}/shop"), 2, "percent-encoded"),
        (format!("mysql://me:hunter2@{address}/shop"), 2, "not a database address"),
        ("user=me password=hunter2".to_owned(), 2, "not a database address"),
    ] {
        for arguments in [&["run"][..], &["run", "-vv", "--log-format=json"], &["sql", "select 1"]] {
            let by_variable = Outcome::of(project.command(arguments).env("CREEL_DATABASE_URL", &url), exit);
            project.write("creel.toml", format!("database = '{url}'"));
            let by_file = Outcome::of(project.command(arguments).env_remove("CREEL_DATABASE_URL"), exit);
            project.write("creel.toml", "");
            for outcome in [by_variable, by_file] {
                let Outcome { stdout, stderr } = outcome.complains(cause);
                assert!(stdout.is_empty() && !stderr.contains("hunter2"), "{stdout}{stderr}");
                assert!(arguments.contains(&"-vv") || stderr.lines().count() == 1, "{stderr}");
            }
        }
    }
    assert_eq!(site.requests(), [""; 0]);
}

#[test]
fn a_misspelt_key_names_its_file_line_and_nearest_key_and_nothing_is_done() {
    let Shop { site, project } = &Shop::new(&[("a", "1")]);
    project.write("sources/other.toml", Api::source(&site.url("/"), ID).replace("retries", "retrys"));
    for command in ["validate", "run", "run shop", "fetch shop", "load shop", "reparse shop"] {
        let Outcome { stdout, stderr } = project.creel(command, 2);
        assert_eq!(stderr, "error: sources/other.toml:3: fetch.retrys: unknown key; did you mean `retries`?\n");
        assert_eq!(stdout, "");
    }
    assert_eq!(site.requests(), [""; 0]);
    assert_eq!(project.value("SELECT to_regnamespace('creel')"), "NULL");
    assert!(!project.path(".creel").exists());
}

#[test]
fn the_problems_of_every_file_are_reported_together() {
    let Shop { site, project } = &Shop::new(&[]);
    project.write("creel.toml", "databse = 'x'");
    project.write("sources/public.toml", Api::source(&site.url("/"), ID));
    project.write("sources/past.toml", Api::source(&site.url("/"), ID).replace("tables.items", "tables.a_history"));
    project.edit("type = \"money\"", "type = \"money\", min = \"cheap\"");
    project
        .creel("validate", 2)
        .complains("creel.toml:1: databse: unknown key; did you mean `database`?")
        .complains("sources/public.toml: a source cannot be called `public`")
        .complains("sources/past.toml:8: tables.a_history: a table's name cannot end in `_history`")
        .complains("sources/shop.toml:20: tables.products.columns.price.min:");
}

#[test]
fn validate_needs_no_network_or_database() {
    let Shop { site, project } = &Shop::new(&[]);
    project.write("sources/.#shop.toml", "an editor's lock file");
    project.write("sources/notes.txt", "not a source");
    let outcome = Outcome::of(project.command(&["validate"]).env_remove("CREEL_DATABASE_URL"), 0);
    outcome.prints("sources/shop.toml: ok, 2 page kinds, 1 table");
    assert!(site.requests().is_empty() && !project.path(".creel").exists());
}

#[test]
fn an_unknown_source_stops_the_command_before_any_source_runs() {
    let Shop { site, project } = &Shop::new(&[("a", "1")]);
    for command in ["run shop shpo", "fetch shpo", "load shpo", "reparse shpo"] {
        project.creel(command, 2).complains("no source is called \"shpo\"; did you mean `shop`?");
    }
    assert_eq!(site.requests(), [""; 0]);
}

#[test]
fn a_folder_that_is_no_project_says_how_to_start() {
    let project = Project::new();
    project.creel("run", 2).complains("has no sources").complains("creel demo");
    project.creel("-C nowhere run", 2).complains("cannot work in nowhere");
    project.creel("valdate", 2).complains("'validate'");
}

#[test]
fn a_store_that_cannot_be_made_is_named_before_any_request() {
    let Shop { site, project } = &Shop::new(&[("a", "1")]);
    project.write("creel.toml", "store = 'file/raw'");
    project.write("file", "");
    project.creel("run", 1).complains("cannot use the store at file/raw");
    assert_eq!(site.requests(), [""; 0]);
}

#[test]
fn every_source_runs_and_the_gravest_result_is_the_exit() {
    let (site, project) = (Site::new(), Project::new());
    for name in ["busy", "changed", "failed", "good", "held"] {
        project.write(&format!("sources/{name}.toml"), Api::source(&site.url(&format!("/{name}")), ID));
        site.json(&format!("/{name}"), r#"[{"id": 1}]"#);
    }
    project.creel("run", 0);
    site.remove("/failed");
    site.json("/held", "[]");
    let retyped = "id = { json = '$.id', type = 'integer' }";
    project.write("sources/changed.toml", Api::source(&site.url("/changed"), retyped));
    let held = site.hold("/busy");
    let holder = project.spawn("run busy");
    eventually("the source is taken", || site.requests().iter().filter(|path| *path == "/busy").count() == 2);

    project.creel("run failed good", 1).prints("good: run");
    project.creel("run failed good held", 3);
    project.creel("run busy failed held", 4).prints("held: run");
    project.creel("run", 2).prints("good: run").complains("creel reparse changed");
    drop(held);
    Outcome::of_child(holder, 0);
}
