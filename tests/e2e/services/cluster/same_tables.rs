//! A cluster gives the tables, output and exit that one process does.

use super::web::Web;
use super::{Cluster, assert_rebuilds, contents};
use crate::services::temporal::histories;
use crate::support::{Project, Site};

#[test]
fn hosts_and_parsing_spread_over_workers_and_no_text_of_a_page_reaches_temporal() {
    let web = Web::new(8, 150);
    let source =
        web.source("unlimited").replace("[pages.directory]", "headers.x-key = '${file:key}'\n[pages.directory]");
    let (alone, mut cluster) = (Project::with_source(&source), Cluster::new(&source));
    for project in [&alone, &cluster.project] {
        project.write("key", "swordfish");
    }
    let workers = cluster.workers::<2>();
    alone.creel("run", 0);
    cluster.creel("run --cluster", 0).prints("BAD_NUMBER");
    assert_eq!(contents(&cluster.project), contents(&alone));

    cluster.project.edit("css = '.name'", "css = 'h1'");
    let preview = cluster.creel("reparse shop --dry-run --cluster", 0);
    let local = cluster.creel("reparse shop --dry-run", 0).stdout;
    assert_eq!(preview.prints("Wicker").stdout, format!("{} --cluster\n", local.trim_end()));
    cluster.creel("reparse shop --cluster", 0);
    for worker in &workers {
        assert!(worker.took("fetch") > 0 && worker.log().contains("parsed 256 pages"));
    }
    let histories = histories(&cluster.bucket.name, 7 + 15).concat();
    assert!(histories.contains("\"shop\""));
    for text in ["swordfish", "Wicker", "Basket", "/product/", "postgres:", crate::services::minio::SECRET_KEY] {
        assert!(!histories.contains(text), "{text}");
    }
    assert_eq!(cluster.project.value("SELECT count(*) FROM creel._job_parcels"), "0");
    assert_rebuilds(&mut cluster);
}

#[test]
fn values_are_carried_from_one_share_to_another_and_max_pages_is_one_count() {
    let web = Web::new(3, 30);
    let carrying = web
        .source("unlimited")
        .replace(
            "css = 'a.list', page = 'list'",
            "rows.css = 'li', css = 'a.list', page = 'list', carry.shop = { css = 'a', attr = 'href' }",
        )
        .replace(
            "css = 'a.product', page = 'product'",
            "css = 'a.product', page = 'product', carry.shop = { meta = 'carry:shop' }",
        )
        .replace("follow = [{ css = 'a.like', page = 'product' }]\n", "")
        + "shop = { meta = 'carry:shop' }\n";
    let (alone, cluster) = (Project::with_source(&carrying), Cluster::new(&carrying));
    let _workers = cluster.workers::<2>();
    alone.creel("run", 0);
    cluster.creel("run --cluster", 0);
    assert_eq!(contents(&cluster.project), contents(&alone));
    assert_eq!(cluster.project.value("SELECT count(DISTINCT shop) FROM shop.items"), "3");

    cluster.project.edit("[fetch]", "[fetch]\nmax_pages = 25");
    cluster.creel("run --cluster", 1).prints("max_pages");
    assert_eq!(cluster.project.last_run("status, pages_ok"), "partial|25");
}

#[test]
fn sources_run_side_by_side_and_are_followed_by_the_refresh_the_checks_and_the_heartbeat() {
    let (site, monitor) = (Site::new(), Site::new());
    let source = |start: String| {
        format!(
            "[pages.list]\nstart = '{start}'\n[tables.items]\npage = 'list'\nrows.json = '$[*]'\nkey = 'id'\n\
             columns.id = {{ json = '$.id', type = 'integer' }}\n"
        )
    };
    let cluster = Cluster::new(&source(site.url("/slow")));
    let project = &cluster.project;
    project.write("creel.toml", format!("heartbeat = '{}'\n{}", monitor.url("/beat"), cluster.settings()));
    project.write("sources/stock.toml", source("file:drop/*.json".to_owned()));
    project.write("drop/monday.json", r#"[{"id": 2}, {"id": 3}]"#);
    project.write("derived/both.sql", "SELECT id FROM shop.items JOIN stock.items USING (id)");
    site.json("/slow", r#"[{"id": 1}, {"id": 2}]"#);
    ["/beat", "/beat/start", "/beat/fail"].iter().for_each(|path| monitor.html(path, "OK"));
    let (_workers, held) = (cluster.workers::<2>(), site.hold("/slow"));
    let run = cluster.start("--json run --cluster");
    crate::support::eventually("the later source is published first", || {
        project.rows("SELECT FROM creel.runs WHERE source = 'stock' AND status = 'succeeded'").len() == 1
    });
    drop(held);
    let records = run.ends(0).json();
    assert_eq!(Vec::from_iter(records.iter().map(|run| run["source"].as_str().unwrap())), ["stock", "shop"]);
    assert_eq!(
        (project.rows("TABLE derived.both"), monitor.requests()),
        (vec!["2".into()], vec!["/beat/start".into(), "/beat".into()])
    );

    cluster.creel("run stock --cluster", 0).prints("no new file");
    project.edit(
        "[pages.list]",
        "[[checks]]\nname = 'none'\nseverity = 'P2'\nkind = 'sql'\nquery = 'SELECT * FROM shop.items'\n[pages.list]",
    );
    cluster.creel("run --cluster", 5).prints("none");
    site.json("/slow", r#"[{"id": "one"}, {"id": "two"}]"#);
    cluster.creel("run --cluster", 3).prints("creel load shop --accept");
    assert_eq!(monitor.requests().last().unwrap(), "/beat/fail");
    assert_eq!(project.rows("SELECT kind FROM creel.incidents ORDER BY 1"), ["check", "held"]);
    project.edit("type = 'integer'", "type = 'text'");
    cluster.creel("run shop --cluster", 2).complains("error: shop.items no longer fits");
}
