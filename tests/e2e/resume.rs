//! A run that was stopped is taken up where it was, or else closed and loaded as it is.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Outcome, Shop, eventually};

/// A snapshot of `a` and `b`, then a run that is stopped while it waits for the second listing.
fn stopped_at_second_listing(command: &str) -> Shop {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]).with_table_keys("load = 'snapshot'");
    let Shop { site, project } = &shop;
    project.edit("retries = 0", "retries = 0\nconcurrency = 1");
    project.creel("run", 0);
    shop.stock(&[("a", "5"), ("c", "3")]);
    site.html("/", &format!(r#"{}<a class="next" href="/2">more</a>"#, Shop::links(&["a"])));
    site.html("/2", r#"<a class="next" href="/3">more</a>"#);
    site.html("/3", &Shop::links(&["a", "c"]));
    let _held = site.hold("/3");
    let run = project.spawn(command);
    eventually("the last listing is requested", || site.requests().contains(&"/3".to_owned()));
    kill(Pid::from_raw(run.id().try_into().unwrap()), Signal::SIGTERM).unwrap();
    Outcome::of_child(run, 1);
    shop
}

fn runs(shop: &Shop) -> Vec<String> {
    shop.project.rows("SELECT status, pages_ok FROM creel.runs ORDER BY id OFFSET 1")
}

#[test]
fn resumed_run_keeps_its_id_fetches_only_the_rest_and_is_complete() {
    let shop = stopped_at_second_listing("run");
    let (id, requests) = (shop.project.last_run("id"), shop.site.requests().len());
    shop.project.creel("run", 0).prints(&id);
    assert_eq!(shop.site.requests()[requests..], ["/3", "/p/c"]);
    assert_eq!(
        (runs(&shop), shop.prices()),
        (vec!["succeeded|5".to_owned()], vec!["a|5".to_owned(), "c|3".to_owned()])
    );
}

#[test]
fn the_archive_alone_is_enough_to_resume() {
    let mut shop = stopped_at_second_listing("fetch shop");
    shop.project.lose_database();
    shop.project.edit(r#"name = { css = "h1" }"#, "");
    shop.project.creel("fetch shop", 0).prints("5 ok");
    shop.project.creel("load shop", 0);
    assert_eq!(
        (runs(&shop), shop.prices()),
        (vec!["succeeded|5".to_owned()], vec!["a|5".to_owned(), "c|3".to_owned()])
    );
}

#[test]
fn run_that_is_too_old_or_whose_requests_changed_is_closed_as_partial() {
    for (old, new) in [("retries = 0", "retries = 0\nresume_within = '0s'"), ("a.next", "a.next[href]")] {
        let shop = stopped_at_second_listing("run");
        shop.project.edit(old, new);
        shop.project.creel("run", 0).complains("left unfinished");
        assert_eq!(runs(&shop), ["partial|3", "succeeded|5"], "{new}");
        assert_eq!(shop.project.rows("SELECT rows_deleted FROM creel.runs ORDER BY id"), ["0", "0", "1"]);
    }
}
