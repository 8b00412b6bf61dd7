//! What workers tell each other of a host, by way of Postgres.

use std::time::Duration;

use super::Cluster;
use super::web::Web;
use crate::support::{Answer, Line, Recorder, Relay};

#[test]
fn many_hosts_are_fetched_with_a_distant_postgres() {
    let web = Web::new(240, 0);
    let mut cluster = Cluster::new(&web.source("2/s").replace("gates.", "gates.min_rows = 0\ngates."));
    let (relay, database) = Relay::to_database(&cluster.project.database);
    relay.set(Line::Distant(Duration::from_millis(10)));
    let near = std::mem::replace(&mut cluster.project.database, database);
    let _workers = cluster.workers::<1>();
    cluster.project.database = near;
    cluster.start("run --cluster").ends(0);
    assert_eq!(cluster.project.last_run("pages_ok"), "241");
    web.assert_rate(2);
}

#[test]
fn sources_that_run_side_by_side_share_a_hosts_rate() {
    let web = Web::new(1, 12);
    let cluster = Cluster::new(&web.source("8/s"));
    ["second", "third"]
        .iter()
        .for_each(|name| cluster.project.write(&format!("sources/{name}.toml"), web.source("8/s")));
    let database = cluster.project.value("SELECT current_database()");
    cluster.project.rows(&format!("ALTER DATABASE {database} SET default_transaction_isolation = 'repeatable read'"));
    let workers = cluster.workers::<2>();
    cluster.creel("run --cluster", 0);
    assert!(workers.iter().all(|worker| !worker.log().contains("pace is unknown")));
    assert_eq!(cluster.project.rows("SELECT pages_ok FROM creel.runs"), ["15"; 3]);
    web.assert_rate(8);
}

#[test]
fn a_host_that_asks_for_a_day_is_given_up_by_every_share_and_for_one_run() {
    let stern = Recorder::new(|_| Answer::status(429).with("retry-after", "86400"));
    let [by_name, link] = ["/first", "/later"].map(|path| stern.url(path).replace("127.0.0.1", "localhost"));
    // The link is on a second page, and so is found after the other host's share has ended.
    let links = Recorder::new(move |seen| {
        let link = if seen.path == "/" { "/more" } else { &link };
        Answer::json(format!(r#"[{{"id": 1, "link": "{link}"}}]"#))
    });
    let cluster = Cluster::new(&format!(
        "fetch.rate = '1/s'\nfetch.robots = false\n[pages.list]\nstart = ['{}', '{by_name}']\n\
         follow = [{{ json = '$[*].link', page = 'list' }}]\n\
         [tables.items]\npage = 'list'\nrows.json = '$[*]'\nkey = 'id'\ncolumns.id.json = '$.id'\n",
        links.url("/"),
    ));
    let _workers = cluster.workers::<2>();
    cluster.creel("run --cluster", 1).complains("gave up on localhost");
    assert_eq!((stern.hits("/first"), stern.hits("/later")), (1, 0));
    let later = "SELECT reason FROM creel.fetches WHERE url LIKE '%/later'";
    assert!(cluster.project.value(later).contains("gave up on localhost"));
    cluster.creel("run --cluster", 1);
    assert_eq!(stern.hits("/first"), 2);
}
