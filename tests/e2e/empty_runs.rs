//! Runs with few rows or none, because the site says so.

use crate::support::{Project, Site};

const NOTHING: &str = "<title>Shop</title><p class='none'>Nothing is on sale today.</p>";

/// Two listings, `/a` and `/b`, that lead to the table's pages.
fn two_listings(gates: &str) -> (Site, Project) {
    let site = Site::new();
    site.html("/item", "<title>Shop</title><h1>Kettle</h1>");
    let project = Project::with_source(&format!(
        "[gates]\n{gates}\n[fetch]\nrate = 'unlimited'\nretries = 0\n[pages.list]\nstart = ['{}', '{}']\n\
         empty_if = {{ css = '.none' }}\nnext = {{ css = 'a.next' }}\nfollow = [{{ css = 'a.item', page = 'item' }}]\n\
         [pages.item]\n[tables.items]\npage = 'item'\nkey = ['name']\n[tables.items.columns]\nname = {{ css = 'h1' }}\n",
        site.url("/a"),
        site.url("/b"),
    ));
    (site, project)
}

#[test]
fn empty_if_waives_min_rows_only_where_it_explains_every_empty_page() {
    let (site, project) = two_listings("");
    site.html("/a", NOTHING);
    site.html("/b", NOTHING);
    project.creel("run", 0).prints("0 rows read, as `empty_if` expects");
    site.html("/b", "<title>Shop</title><p>Our new look is here, with <a href='/item'>a kettle</a>.</p>");
    project.creel("run", 3).prints("0 good rows, under min_rows = 1");
    site.wall("/b");
    project.creel("run", 3);
    project.creel("reparse shop", 0);
    assert_eq!(project.rows("SELECT status FROM creel.runs ORDER BY id"), ["succeeded", "held", "held"]);
}

#[test]
fn an_empty_last_page_does_not_excuse_a_short_list() {
    let (site, project) = two_listings("min_rows = 2");
    let listing = "<title>Shop</title><a class='item' href='/item'>Kettle</a> <a class='next' href='/end'>More</a>";
    site.html("/a", listing);
    site.html("/b", &format!("{listing} <p>Again</p>"));
    site.html("/end", NOTHING);
    project.creel("run", 3).prints("1 good row, under min_rows = 2");
    site.html("/b", NOTHING);
    project.creel("run", 0).prints("1 inserted");
}
