//! Postgres servers that are set up otherwise than creel's own.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, Stream};

use crate::support::{Feed, Outcome, Project, Shop};

#[test]
fn a_publication_of_all_tables_stops_no_load() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let keyless = "[tables.names]\npage = 'product'\nload = 'by_page'\ncolumns.price.css = '.price'\n";
    shop.project.edit("[tables.products]", &format!("{keyless}[tables.products]"));
    shop.project.rows("CREATE PUBLICATION everything FOR ALL TABLES");
    shop.project.creel("run", 0);
    // The tables as an earlier release left them.
    let told = shop.project.rows("SELECT oid::regclass FROM pg_class WHERE relreplident = 'f'");
    assert!(told.contains(&"shop.names".to_owned()));
    told.iter().for_each(|table| drop(shop.project.rows(&format!("ALTER TABLE {table} REPLICA IDENTITY DEFAULT"))));
    shop.project.rows("DELETE FROM creel.migrations WHERE version = 8");
    shop.stock(&[("a", "1"), ("b", "3")]);
    shop.project.creel("run", 0);
    shop.project.edit(r#"css = "h1""#, r#"css = ".sku""#);
    shop.project.creel("reparse shop", 0);
    assert_eq!(shop.project.rows("SELECT price FROM shop.names ORDER BY 1"), ["1", "3"]);
}

#[test]
fn a_load_is_free_of_the_servers_timeouts_and_sends_no_setting_that_a_pooler_refuses() {
    let Shop { project, site: _site } = &Shop::new(&[("a", "1")]);
    project.creel("run", 0);
    project.rows(&format!(
        "ALTER DATABASE {} SET idle_in_transaction_session_timeout = '1h'; CREATE TABLE seen (name text, setting text);
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO public.seen SELECT name, setting FROM pg_settings; RETURN NULL; END $$;
         CREATE TRIGGER note AFTER INSERT ON creel.runs EXECUTE FUNCTION note()",
        project.value("SELECT current_database()")
    ));
    project.creel("run", 0);
    let timeouts = "SELECT DISTINCT setting FROM seen WHERE name ~ '^(idle_.*session|statement|transaction)_timeout$'";
    assert_eq!(project.rows(timeouts), ["0"]);
    let asked = "SELECT name FROM pg_settings WHERE name = 'extra_float_digits' AND source = 'client'";
    assert_eq!(Outcome::of(&mut project.command(&["--json", "sql", asked]), 0).stdout, "");
}

#[test]
fn a_row_too_wide_for_postgres_comes_with_advice() {
    let feed = Feed::new("load = 'append'", &String::from_iter((0..460).map(|n| format!("c{n}.json = '$.a'\n"))));
    feed.run(r#"[{"a": "twenty characters ok"}]"#, 1).complains("divide the columns between two tables");
}

#[test]
fn a_root_certificate_is_checked_even_under_require() {
    let [own, other] = ["localhost"; 2].map(|name| rcgen::generate_simple_self_signed([name.to_owned()]).unwrap());
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()));
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivateKeyDer::try_from(own.signing_key.serialize_der()).unwrap();
    let config = Arc::new(config.with_single_cert(vec![own.cert.der().clone()], key).unwrap());
    let (mut project, listener) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    project.database =
        format!("postgres://me@{}/db?sslmode=require&sslrootcert=root.pem", listener.local_addr().unwrap());
    let is_greeted_with_root = |root: String| {
        project.write("root.pem", root);
        let (asking, (mut socket, _)) = (project.spawn("sql VALUES(1)"), listener.accept().unwrap());
        socket.read_exact(&mut [0; 8]).and_then(|()| socket.write_all(b"S")).unwrap();
        let greeted =
            Stream::new(&mut ServerConnection::new(config.clone()).unwrap(), &mut socket).read_exact(&mut [0; 8]);
        drop(socket);
        Outcome::of_child(asking, 1);
        greeted.is_ok()
    };
    assert_eq!([own.cert.pem(), other.cert.pem()].map(is_greeted_with_root), [true, false]);
}
