//! What a page inherits comes from its least parent, and is read again in every replay.

use crate::support::{Outcome, Project, Site, eventually};

const SOURCE: &str = "
[fetch]
rate = 'unlimited'
[pages.town]
start = ['SITE/a', 'SITE/b']
follow = [{ rows = { css = 'li' }, css = 'a', page = 'shop', carry = { town = { css = 'b' } } }]
[pages.shop]
next = { css = 'a' }
follow = [{ rows = { css = 'p' }, css = 'link', page = 'item', carry = { town = { meta = 'carry:town' } } }]
[pages.item]
[tables.items]
page = 'item'
key = 'name'
columns = { name = { css = 'h1' }, town = { meta = 'carry:town' }, parent = { meta = 'parent_url', regex = '[^/]+$' } }
";

#[test]
fn least_parent_wins_even_when_it_arrives_last_and_a_mended_carry_reaches_the_past() {
    let site = Site::new();
    let project = Project::with_source(&SOURCE.replace("SITE", &site.url("")));
    site.html("/a", "<li><a href=/shop>shop</a><b>Alton</b><i>ALT</i></li>");
    site.html("/b", "<li><a href=/shop>shop</a><b>Bude</b><i>BUD</i></li>");
    site.html("/shop", "<p><link href=/rod></p><a href=/shop2>more</a>");
    site.html("/shop2", "<p><link href=/net></p>");
    site.html("/rod", "<h1>rod</h1>");
    site.html("/net", "<h1>net</h1>");
    let held = site.hold("/a");
    let run = project.spawn("run");
    eventually("the other parent's pages are fetched", || site.requests().contains(&"/net".to_owned()));
    drop(held);
    Outcome::of_child(run, 0);
    let items = "SELECT name, town, parent FROM shop.items ORDER BY 1";
    assert_eq!(project.rows(items), ["net|Alton|shop2", "rod|Alton|shop"]);
    assert_eq!(site.requests().len(), 6);

    project.edit("css = 'b'", "css = 'i'");
    project.creel("reparse shop", 0);
    assert_eq!(project.rows(items), ["net|ALT|shop2", "rod|ALT|shop"]);
}
